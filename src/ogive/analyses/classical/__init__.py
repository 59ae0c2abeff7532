"""Classical test theory: statistics of items, options and people, and reliability."""

from ogive.analyses.classical.statistics import Classical, classical

__all__ = ["Classical", "classical"]
