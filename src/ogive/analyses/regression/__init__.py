"""Item regression: each item's curve on an observed ability."""

from ogive.analyses.regression.regressed import Regression
from ogive.analyses.regression.regression import regress

__all__ = ["Regression", "regress"]
