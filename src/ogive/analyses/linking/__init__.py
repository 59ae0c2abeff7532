"""Putting one bank on another's scale, through the items that they share."""

from ogive.analyses.linking.link import Link, link

__all__ = ["Link", "link"]
