"""Item regression: each item's curve on an observed ability."""

from ogive.analyses.regression.regression import Regression, regress

__all__ = ["Regression", "regress"]
