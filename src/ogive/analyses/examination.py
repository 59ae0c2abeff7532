"""Everything that suits one test's data, and what was chosen or left out, and why."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from traceback import format_exception
from typing import TypeVar

import polars as pl

from ogive.analyses.classical import Classical, classical
from ogive.analyses.dif import Dif, dif
from ogive.analyses.irt.groups import Membership
from ogive.analyses.irt.result import Calibration
from ogive.analyses.irt.suitable import suitable_calibration
from ogive.analyses.model_choice import ModelNames
from ogive.analyses.regression.regressed import Regression
from ogive.analyses.regression.regression import regress
from ogive.analyses.review import Review, review_test
from ogive.data.rescoring import with_common_options
from ogive.data.responses import Responses
from ogive.errors import InputError
from ogive.messages import Message

_MOST_CURVES = 150
"""A longer test gets curves for its flagged items only."""
_MOST_OPTIONS = 6  # for a plot to be read

_Part = TypeVar("_Part")


@dataclass(frozen=True)
class Settings:
    """The options of `analyze` that apply to each test."""

    model: ModelNames = None
    group: object = None
    reference: object = None
    criterion: object = None
    pass_mark: float | None = None


@dataclass(frozen=True)
class Failure:
    """An optional part that could not be done. Its cause may quote the data, so a report names only the `part`."""

    part: str
    cause: str
    traceback: str | None = None
    """In full, where the cause is a bug and not the input."""


@dataclass(frozen=True, eq=False)
class Examination:
    """One test's results. A part is None where it does not suit the data (see `choices`), or is among `failures`."""

    name: str | None
    statistics: Classical
    review: Review | None
    carded: list[str]
    """The items that get curves, and a card in the report."""
    curves: Regression | None
    option_curves: Regression | None
    calibration: Calibration | None
    item_fit: pl.DataFrame | None
    model_fit: pl.DataFrame | None
    estimates: pl.DataFrame | None
    scores: pl.DataFrame | None
    dif: Dif | None
    choices: tuple[str, ...]
    failures: tuple[Failure, ...]

    @property
    def data(self) -> Responses:
        return self.statistics.data

    @property
    def warning(self) -> str | None:
        return self.review.warning if self.review else None

    @property
    def flagged(self) -> list[str]:
        """The items to fix, and then those to review."""
        return [judged.item for judged in self.review.flagged] if self.review else []

    @property
    def failure_notes(self) -> list[str]:
        return [Message("{} could not be done: {}", failure.part, failure.cause) for failure in self.failures]

    @property
    def items(self) -> pl.DataFrame:
        parts = [self.review.table, self.statistics.items] if self.review else [self.statistics.items]
        if self.calibration is not None:
            table = self.calibration.curves.wide_table()
            parts.append(table.with_columns(irt_status=pl.Series(self.calibration.statuses)))
        if self.item_fit is not None:
            parts.append(self.item_fit.select("s_x2", "infit", "outfit", s_x2_p_adjusted="p_adjusted"))
        return pl.concat([parts[0], *(part.drop("item", strict=False) for part in parts[1:])], how="horizontal")

    @property
    def persons(self) -> pl.DataFrame:
        table = self.statistics.persons
        return table if self.scores is None else table.hstack(self.scores.select("theta", "se", irt_status="status"))


def logged_bug(part: str, error: Exception) -> str:
    """Log a bug with its traceback, for work that goes on without this part. The words given hold no data or path."""
    logging.getLogger("ogive").error("%s failed. Please report this traceback:", part, exc_info=error)
    return f"Ogive has a bug ({type(error).__name__}). Please report it, with the traceback in the terminal or log."


def examine(data: Responses, name: str | None, settings: Settings) -> Examination:
    """A mistake in the settings is an error. Any other part that fails is left out, and the rest goes on."""
    choices: list[str] = []
    failures: list[Failure] = []

    def attempt(part: str, work: Callable[[], _Part]) -> _Part | None:
        try:
            return work()
        except InputError as error:
            failures.append(Failure(part, error.message))
        except Exception as error:
            failures.append(Failure(part, logged_bug(part, error), "".join(format_exception(error))))
        return None

    statistics = classical(data, criterion=settings.criterion, pass_mark=settings.pass_mark)
    Membership.of(data, settings.group, settings.reference)  # so that a wrong name stops it here
    review = attempt("The review", lambda: review_test(data))

    comparable = sum(item.varies for item in data.columns) > 1
    if not comparable:
        choices.append("There are no item curves and no fairness check: those need two items on which people differ.")
    calibration = fairness = curves = option_curves = None
    calibrated = partial(suitable_calibration, data, choices, settings.model, settings.group, settings.reference)
    if settings.model is not None:
        calibration = calibrated()
    elif review and review.grouping:
        choices.append("There is no IRT model, as that assumes one trait.")
    else:
        calibration = attempt("The IRT calibration", calibrated)
    if settings.group is not None and comparable:
        fairness = attempt("The fairness check", lambda: dif(data, settings.group, reference=settings.reference))
    review = review.adding(fairness.findings) if review and fairness else review
    carded = _carded(data, review, choices)
    if carded and comparable and not (review and review.grouping):
        curves = attempt("Fitting item curves", lambda: _curves(data, carded, calibration))
        option_curves = attempt("Fitting option curves", lambda: _option_curves(data, carded))
    return Examination(
        name=name,
        statistics=statistics,
        review=review,
        carded=carded,
        curves=curves,
        option_curves=option_curves,
        calibration=calibration,
        item_fit=attempt("The check of item fit", calibration.item_fit) if calibration else None,
        model_fit=attempt("The check of model fit", calibration.model_fit) if calibration else None,
        estimates=attempt("Finding standard errors", calibration.parameters) if calibration else None,
        scores=attempt("IRT scoring", lambda: calibration.bank.score(data)) if calibration else None,
        dif=fairness,
        choices=tuple(choices),
        failures=tuple(failures),
    )


def _carded(data: Responses, review: Review | None, choices: list[str]) -> list[str]:
    if len(data.columns) <= _MOST_CURVES:
        return data.items
    flagged = [judged.item for judged in review.flagged] if review else []
    which = f"the first {_MOST_CURVES} flagged items" if len(flagged) > _MOST_CURVES else "flagged items"
    choices.append(f"With over {_MOST_CURVES} items, only {which} get a card. items.csv has every item.")
    return flagged[:_MOST_CURVES]


def _curves(data: Responses, carded: list[str], calibration: Calibration | None) -> Regression:
    """An item's curve allows for guessing where its calibration does."""
    models = calibration.curves.models if calibration else ()
    guessing = {item.name: "3pl" for item in models if item.model.name == "3pl" and item.name in carded}
    return regress(data, guessing, ability="rest", items=carded)


def _option_curves(data: Responses, carded: list[str]) -> Regression | None:
    if not (keyed := [item.name for item in map(data.item, carded) if item.key is not None and item.varies]):
        return None
    common = Responses.of([with_common_options(item, _MOST_OPTIONS) for item in data.columns], data.weights)
    return regress(common, "nominal", ability="rest", items=keyed)
