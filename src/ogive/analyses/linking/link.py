"""`link`: the common items, those that drifted, and the new bank on the base's scale."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from ogive.analyses.banks.bank import ItemBank, as_bank
from ogive.analyses.irt.groups import Group
from ogive.analyses.irt.scale import Scale
from ogive.analyses.linking.drift import FEWEST_ITEMS, require_same_items, steady_items
from ogive.analyses.linking.equating import equating_table
from ogive.analyses.linking.methods import METHODS, Common, combined
from ogive.analyses.result import Result, tidy
from ogive.arrays import Floats
from ogive.errors import InputError, choice
from ogive.files import PathLike
from ogive.wording import counted, listing

_ENOUGH_ITEMS = 10


@dataclass(frozen=True, repr=False, eq=False)
class Link(Result):
    slope: float
    intercept: float
    """Ability on the base's scale is slope x ability on the new bank's + intercept."""
    method: str
    drifting: list[str]
    items: pl.DataFrame
    """The common items, and how far each has moved."""
    bank: ItemBank
    """The new bank, on the base's scale."""
    base: ItemBank
    notes: tuple[str, ...]
    _choices: dict[str, Common]

    @cached_property
    def constants(self) -> pl.DataFrame:
        """The line by every method, with standard errors: on all common items, and without any that drifted."""
        rows = [(method, name, common) for method in METHODS for name, common in self._choices.items()]
        figures = np.array([[*common.line(method), *common.errors(method)] for method, _, common in rows])
        columns: dict[str, Any] = {
            "method": [row[0] for row in rows],
            "items": [row[1] for row in rows],
            "n": [len(row[2]) for row in rows],
        }
        return tidy(columns | dict(zip(("slope", "intercept", "slope_se", "intercept_se"), figures.T, strict=True)))

    def equating_table(self) -> pl.DataFrame:
        """For each total on the new bank's items, the total on the base's that is worth the same.

        `true_score` matches expected totals, and `observed_score` percentiles, in the new bank's population.
        """
        return equating_table(self.bank.in_use, self.base.in_use, self.bank.reference)

    def _summary(self) -> tuple[str, pl.DataFrame]:
        return (
            f"Link by {self.method}: base ability = {self.slope:.4f} x new ability "
            f"{'-' if self.intercept < 0 else '+'} {abs(self.intercept):.4f}",
            self.constants,
        )


def link(
    new: ItemBank | PathLike,
    base: ItemBank | PathLike,
    method: str = "stocking-lord",
    *,
    items: Iterable[str] | None = None,
    keep_drifting: bool = False,
) -> Link:
    """Put the new bank on the base's scale, through the items that have the same name in both.

    method
        "stocking-lord", "haebara", "mean-mean" or "mean-sigma".
    items
        The common items to use, where not all.
    keep_drifting
        By default, common items that have drifted are left out of the link, and forms whose common items
        are plainly not the same are refused.
    """
    new, base, method = as_bank(new), as_bank(base), choice("method", method, METHODS)
    common, notes = _common(new if items is None else new.select(items), base)
    names, steady = common.new.names, steady_items(common)
    if not keep_drifting:
        require_same_items(common, common.take(steady).line("haebara"))
    drifting = [name for index, name in enumerate(names) if index not in steady]
    without = common.take(steady)
    choices = {"all": common} | ({"without drifting": without} if drifting else {})
    used = common if keep_drifting else without
    line = used.line(method)
    slope, intercept = line.tolist()
    if not 0 < slope < np.inf:
        raise InputError(f"The common items give no rising line by {method}. Check that they are the same items.")
    if drifting:
        notes.append(f"Drifted, and {'kept in' if keep_drifting else 'left out of'} the link: {listing(drifting, 12)}.")
    if len(used) < _ENOUGH_ITEMS:
        notes.append(f"The link rests on {counted(len(used), 'item')}. With under {_ENOUGH_ITEMS}, it is rough.")
    populations = (Group(own.name, slope * own.mean + intercept, slope**2 * own.variance) for own in new.groups)
    moved = replace(
        new,
        curves=new.curves.rescaled(-intercept / slope, 1 / slope),
        groups=tuple(populations),
        reporting=base.reporting,
        base_population=base.population,
        cuts=base.cuts,
        covariances=partial(_covariances, new, Scale(new.curves.items, intercept, slope)),
    )
    table: dict[str, Any] = {
        "item": names,
        "displacement": common.displacements(line)[0],
        "drifting": [name in drifting for name in names],
    }
    return Link(slope, intercept, method, drifting, tidy(table), moved, base, tuple(notes), choices)


def _covariances(bank: ItemBank, scale: Scale) -> dict[str, Floats]:
    """On the base's scale. They leave out the error of the link itself."""
    known = bank.covariances()
    jacobians = (
        (name, own[: len(known[name]), : len(known[name])])
        for name, own in zip(bank.items, scale.jacobian, strict=True)
        if name in known
    )
    return {name: jacobian @ known[name] @ jacobian.T for name, jacobian in jacobians}


def _common(new: ItemBank, base: ItemBank) -> tuple[Common, list[str]]:
    shared = base.curves.places_of(new.curves.names)
    pairs = {index: place for index, place in shared.items() if new.curves.known[index]}
    unlike = []
    for index, place in list(pairs.items()):
        one, other = new.curves.models[index], base.curves.models[place]
        if one.model != other.model:
            unlike.append(f"{one.name} ({one.model.label} against {other.model.label})")
        elif one.model.kind == "nominal" or not np.array_equal(one.points, other.points) or one.mirror != other.mirror:
            unlike.append(f"{one.name} ({'nominal' if one.model.kind == 'nominal' else 'other scores'})")
        else:
            continue
        del pairs[index]
    if 3 * len(unlike) > len(pairs):
        raise InputError(
            f"The banks have different models for their common items: {listing(unlike, 3)}. "
            "A link needs the same binary "
            "or ordinal model in both. Calibrate again with that, or with anchors=."
        )
    if len(pairs) < FEWEST_ITEMS:
        raise InputError(
            f"Too few common items: the banks share {len(pairs)}, and a link needs at least {FEWEST_ITEMS}. "
            "Items are matched by name."
        )
    one_form, other_form = new.curves.take(list(pairs)), base.curves.take(list(pairs.values()))
    answers = [
        combined(new.record(a).n, base.record(b).n) for a, b in zip(one_form.names, other_form.names, strict=True)
    ]
    common = Common(one_form, other_form, base.reference, np.array(answers))
    return common, [f"Not used, as their models differ: {listing(unlike)}."] if unlike else []
