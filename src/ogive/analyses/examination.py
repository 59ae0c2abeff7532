"""Everything that suits one test's data, and what was chosen or left out, and why."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import polars as pl

from ogive.analyses.classical import Classical, classical
from ogive.analyses.dif import Dif, dif
from ogive.analyses.irt.calibrated import Calibration
from ogive.analyses.irt.calibration import calibrate
from ogive.analyses.irt.groups import Membership
from ogive.analyses.item_model import ModelNames, is_measurement
from ogive.analyses.regression.regression import Regression, regress
from ogive.analyses.review import Review, reviewed
from ogive.data.item import Item
from ogive.data.responses import Responses
from ogive.errors import InputError
from ogive.wording import listing

FEWEST_FOR_IRT, FEWEST_FOR_SLOPES, FEWEST_FOR_GUESSING = 10, 100, 1_000
MOST_CURVES = 150
"""A longer test gets curves for its flagged items only."""
_MOST_OPTIONS = 6

_Part = TypeVar("_Part")


@dataclass(frozen=True)
class Settings:
    model: ModelNames = None
    group: object = None
    reference: object = None
    criterion: object = None
    pass_mark: float | None = None


@dataclass(frozen=True, eq=False)
class Examination:
    """A part is None where it does not suit the data, or failed. `choices` says which."""

    name: str | None
    statistics: Classical
    review: Review | None
    verdicts: pl.DataFrame | None
    curves: Regression | None
    option_curves: Regression | None
    calibration: Calibration | None
    item_fit: pl.DataFrame | None
    model_fit: pl.DataFrame | None
    estimates: pl.DataFrame | None
    scores: pl.DataFrame | None
    dif: Dif | None
    choices: tuple[str, ...]

    @property
    def data(self) -> Responses:
        return self.statistics.data

    @property
    def items(self) -> pl.DataFrame:
        parts = [self.statistics.items]
        if self.verdicts is not None:
            parts.insert(0, self.verdicts)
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


def examine(data: Responses, name: str | None, settings: Settings) -> Examination:
    """A mistake in the settings is an error. Any other part that fails is left out, and the rest goes on."""
    choices: list[str] = []

    def attempt(what: str, work: Callable[[], _Part]) -> _Part | None:
        try:
            return work()
        except Exception as error:
            choices.append(f"{what} could not be done: {error if isinstance(error, InputError) else repr(error)}")
            return None

    statistics = classical(data, criterion=settings.criterion, pass_mark=settings.pass_mark)
    Membership.of(data, settings.group, settings.reference)
    review = attempt("The review", lambda: reviewed(data))
    grouped: dict[str, Any] = {}
    if settings.group is not None and data.totals.in_booklets:  # groups may have had easier or harder ones
        grouped = {"group": settings.group, "reference": settings.reference}
    comparable = sum(len(item.levels) > 1 for item in data.columns) > 1
    choices += ["There are no item curves and no fairness check, as those need two items on which people differ."] * (
        not comparable
    )
    calibration = fairness = curves = option_curves = None
    if settings.model is not None:
        calibration = calibrate(data, settings.model, **grouped)
        choices.append("The IRT model is the one that you named.")
    elif review and review.grouping:
        choices.append("There is no IRT model, as that assumes one trait.")
    else:
        calibration = attempt("The IRT calibration", lambda: _calibration(data, choices, grouped))
    if settings.group is not None and review and review.grouping:
        choices.append("Fairness was not checked, as people cannot be matched on one score.")
    elif settings.group is not None and comparable:
        fairness = attempt("The fairness check", lambda: dif(data, settings.group, reference=settings.reference))
    review = review.adding(fairness.findings) if review and fairness else review
    verdicts = review.table if review else None
    if comparable and not (review and review.grouping) and (shown := _shown(data, verdicts, choices)):
        models = (
            {each.name: "3pl" for each in calibration.curves.models if each.model.name == "3pl" and each.name in shown}
            if calibration
            else {}
        )
        curves = attempt("Fitting item curves", lambda: regress(data, models, ability="rest", items=shown))
        if keyed := [own for own in shown if data.item(own).key is not None and len(data.item(own).levels) > 1]:
            common = Responses.of(list(map(_with_common_options, data.columns)), data.weights, (), ())
            option_curves = attempt(
                "Fitting option curves", lambda: regress(common, "nominal", ability="rest", items=keyed)
            )
    return Examination(
        name=name,
        statistics=statistics,
        review=review,
        verdicts=verdicts,
        curves=curves,
        option_curves=option_curves,
        calibration=calibration,
        item_fit=attempt("The check of item fit", calibration.item_fit) if calibration else None,
        model_fit=attempt("The check of model fit", calibration.model_fit) if calibration else None,
        estimates=attempt("Finding standard errors", calibration.parameters) if calibration else None,
        scores=attempt("IRT scoring", lambda: calibration.bank.score(data)) if calibration else None,
        dif=fairness,
        choices=tuple(choices),
    )


def _calibration(data: Responses, choices: list[str], grouped: dict[str, Any]) -> Calibration | None:
    varied = [item for item in data.columns if len(item.levels) > 1]
    if measured := [item.name for item in varied if is_measurement(item)]:
        choices.append(
            f"Scores are continuous on {listing(measured, 4)}, so they get linear regression, and there is "
            "no IRT model."
        )
        return None
    answers = int(np.median([item.size for item in varied])) if varied else 0
    if answers < FEWEST_FOR_IRT or len(varied) < 3:
        choices.append(f"There is no IRT model, as that needs 3 items that vary and {FEWEST_FOR_IRT} answers to each.")
        return None
    binary = [item for item in varied if len(item.levels) == 2]
    if len(binary) < len(varied):
        choices.append("Items with more than two scores get the graded model.")
    if binary and answers < FEWEST_FOR_SLOPES and len(binary) == len(varied):
        choices.append(
            f"The IRT model is Rasch's: {answers} answers to an item are too few to give each its own slope."
        )
        return calibrate(data, "rasch", **grouped)
    fit = calibrate(data, **grouped)
    guessable = {item.name: "3pl" for item in binary if item.key is not None}
    if guessable and answers >= FEWEST_FOR_GUESSING:
        guessing = calibrate(data, guessable, **grouped)
        if guessing.converged and guessing.bic < fit.bic:
            choices.append(
                "Keyed items get the 3PL, which allows for guessing: "
                f"its BIC is {fit.bic - guessing.bic:,.0f} under the 2PL's."
            )
            return guessing
        choices.append("Right-or-wrong items get the 2PL. Allowing for guessing (the 3PL) was no better by BIC.")
    elif binary:
        why = f" Guessing (the 3PL) needs {FEWEST_FOR_GUESSING:,} answers to an item." * bool(guessable)
        choices.append(f"Right-or-wrong items get the 2PL.{why}")
    return fit


def _shown(data: Responses, verdicts: pl.DataFrame | None, choices: list[str]) -> list[str]:
    if len(data.columns) <= MOST_CURVES:
        return data.items
    flagged = (
        []
        if verdicts is None
        else verdicts.filter(pl.col("verdict") != "keep").sort("verdict", maintain_order=True)["item"].to_list()
    )
    which = f"the first {MOST_CURVES} flagged items" if len(flagged) > MOST_CURVES else "flagged items"
    choices.append(f"With over {MOST_CURVES} items, only {which} get a card. items.csv has every item.")
    return flagged[:MOST_CURVES]


def _with_common_options(item: Item) -> Item:
    """With the rarest distractors as one, so that a plot can be read."""
    order = np.lexsort((-item.counts, -item.points))
    if item.key is None or len(order) <= _MOST_OPTIONS:
        return item
    kept = np.sort(order[: max(_MOST_OPTIONS - 1, np.count_nonzero(item.points))])
    places = np.full(len(order), len(kept))
    places[kept] = np.arange(len(kept))
    written = (*(item.options[place] for place in kept), "(other)")
    counts = np.bincount(places, item.counts, len(written))
    return replace(
        item,
        answers=item.coded(places, len(written)),
        counts=counts,
        points=np.append(item.points[kept], 0),
        written=written,
    )
