"""Differential item functioning: whether people of equal ability fare differently on an item by their group."""

from ogive.analyses.dif.detection import Dif, dif

__all__ = ["Dif", "dif"]
