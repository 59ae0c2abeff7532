"""Statuses: what happened to an item or to a statistical test, as codes. Each code's value is what tables show."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

import numpy as np

from ogive.arrays import Flags
from ogive.messages import Message
from ogive.wording import listing

OK = "ok"


class Status(StrEnum):
    """What happened to one item, or one person, in an analysis. There may be several."""

    NO_ANSWERS = "no answers"
    CONSTANT = "constant"
    NO_VARIATION = "no variation"
    CONSTANT_REST_SCORE = "the rest score does not vary"
    NO_EXTREME_GROUPS = "no upper or lower group"
    PRETEST = "pretest"
    COPY = "repeats another item"
    UNUSED_CATEGORY = "unused category"
    ANCHOR = "anchor"
    DRIFTED = "drifted"
    USER_PRIOR = "own prior"
    PRIOR_ON_LOWER_ASYMPTOTE = "prior on c"
    PRIOR_ON_UPPER_ASYMPTOTE = "prior on d"
    SLOPE_SHRUNK = "slope shrunk"
    WEAK_PRIOR = "weak prior"
    NOT_CONVERGED = "not converged"
    NO_FINITE_ESTIMATE = "no finite estimate"
    PERFECT_FIT = "perfect fit"
    SLOPE_NEAR_ZERO = "slope near zero: b is not meaningful"
    NEGATIVE_SLOPE = "negative slope"
    LOWER_ASYMPTOTE_ON_BOUND = "c on its bound"
    UPPER_ASYMPTOTE_ON_BOUND = "d on its bound"
    FLAT_LIKELIHOOD = "no standard errors: the likelihood is flat"
    TOO_FEW_ANSWERS = "too few answers"
    ITEMS_TOO_ALIKE = "the items are too alike to tell"


class NoTest(StrEnum):
    """Why a test of fit, or between two models, has no p-value."""

    SAMPLING_WEIGHTS = "no test: sampling weights change the statistic's distribution"
    USER_PRIORS = "no test: priors moved the estimates"
    UNEQUAL_VARIANCES = "no test: right-or-wrong answers do not have equal variances"
    NOT_CONVERGED = "no test: not converged"
    NOT_NESTED = "no test: neither model is a special case of the other"
    SAME_MODEL = "no test: the models are the same"
    SHARED_PARAMETER = "no test: a parameter is shared with other items"
    ON_BOUNDARY = "no test: the smaller model is on the larger one's boundary"
    LARGER_FITS_WORSE = "no test: the larger model fits worse"
    ADAPTIVE = "no test: the items that people got depend on their ability"
    TOO_MANY_ITEMS = "no test: there are too many items"
    TOO_LONG = "no test: the test is too long"
    TOO_LITTLE_DATA = "no test: there are too few items or people"
    TOO_FEW_SCORE_GROUPS = "no test: there are too few score groups"


def in_words(statuses: Iterable[str]) -> str:
    """One row's statuses, as its `status` column shows them."""
    return "; ".join(statuses) or OK


class StatusLog:
    """Collects each item's statuses while an analysis runs, with the notes that explain them."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self.statuses: list[tuple[Status, ...]] = [() for _ in names]
        self.notes: list[str] = []

    def add(self, which: Flags | np.bool_, status: Status, note: str | None = None, *data: object) -> None:
        """Give these items a status. `note` is a template, whose first field is their names and the rest `data`."""
        indices = np.flatnonzero(which).tolist()
        for index in indices:
            self.statuses[index] += (status,)
        if note and indices:
            everything = len(indices) == len(self._names) > 1
            names = "every item" if everything else listing(self._names[index] for index in indices)
            self.notes.append(Message(note, names, *data))
