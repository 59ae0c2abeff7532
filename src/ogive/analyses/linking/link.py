"""`link`: the common items, those that drifted, and the new bank on the base's scale."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from ogive.analyses.banks.bank import ItemBank, as_bank
from ogive.analyses.irt.groups import Group
from ogive.analyses.irt.scale import Scale
from ogive.analyses.linking.drift import FEWEST_ITEMS, items_without_drift, require_same_items
from ogive.analyses.linking.equating import equating_table
from ogive.analyses.linking.methods import METHODS, CommonItems, effective_answers
from ogive.analyses.result import Result, tidy
from ogive.arrays import Floats
from ogive.errors import InputError, choice
from ogive.files import PathLike
from ogive.messages import Message
from ogive.models.family import Shape
from ogive.wording import counted, listing

_ENOUGH_ITEMS = 10


@dataclass(frozen=True, repr=False, eq=False)
class Link(Result):
    """What `link` returns. Ability on the base's scale is `slope` x ability on the new bank's + `intercept`."""

    slope: float
    intercept: float
    method: str
    drifting: list[str]
    items: pl.DataFrame
    """Each common `item`, its `displacement` in logits (positive if it has become harder), and if it is `drifting`."""
    bank: ItemBank
    """The new bank, on the base's scale."""
    base: ItemBank
    notes: tuple[str, ...]
    _choices: dict[str, CommonItems]

    @cached_property
    def constants(self) -> pl.DataFrame:
        """For each `method` and set of `items` (all, or without drifting): `n`, the line, and its standard errors."""
        rows = [
            (method, name, len(common), *common.line(method), *common.errors(method))
            for method in METHODS
            for name, common in self._choices.items()
        ]
        names = "method", "items", "n", "slope", "intercept", "slope_se", "intercept_se"
        return tidy(**dict(zip(names, zip(*rows, strict=True), strict=True)))

    def equating_table(self) -> pl.DataFrame:
        """For each `total` on the new bank's items, its `theta`, and the total on the base's that is worth the same.

        `true_score` matches expected totals, and `observed_score` percentiles, in the new bank's population.
        """
        return equating_table(self.bank.in_use, self.base.in_use, self.bank.reference)

    def _summary(self) -> tuple[str, pl.DataFrame]:
        line = f"{self.slope:.4f} x new ability {'-' if self.intercept < 0 else '+'} {abs(self.intercept):.4f}"
        return f"Link by {self.method}: base ability = {line}", self.constants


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

    >>> theta, noise = np.linspace(-2, 2, 200)[:, None], np.random.default_rng(0).logistic(size=(200, 5))
    >>> bank = ogive.calibrate(1 * (theta > noise)).bank  # simulated answers
    >>> round(ogive.link(bank.select(["1", "2", "3"]), bank).slope, 3)
    1.0
    """
    new, base, method = as_bank(new), as_bank(base), choice("method", method, METHODS)
    common, notes = _common(new if items is None else new.select(items), base)
    names, steady = common.new.names, items_without_drift(common)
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
    populations = (Group(group.name, slope * group.mean + intercept, slope**2 * group.variance) for group in new.groups)
    moved = replace(
        new,
        curves=new.curves.rescaled(-intercept / slope, 1 / slope),
        groups=tuple(populations),
        reporting=base.reporting,
        base_population=base.population,
        cuts=base.cuts,
        covariances=partial(_covariances, new, Scale(intercept, slope)),
    )
    drifted = [name in drifting for name in names]
    table = tidy(item=names, displacement=common.displacements(line)[0], drifting=drifted)
    return Link(slope, intercept, method, drifting, table, moved, base, tuple(notes), choices)


def _covariances(bank: ItemBank, scale: Scale) -> dict[str, Floats]:
    """The items' covariance matrices on the base's scale. They leave out the error of the link itself."""
    jacobians, known = dict(zip(bank.items, scale.jacobian(bank.curves.items), strict=True)), bank.covariances()
    used = {name: jacobians[name][: len(known[name]), : len(known[name])] for name in bank.items if name in known}
    return {name: jacobian @ known[name] @ jacobian.T for name, jacobian in used.items()}


def _common(new: ItemBank, base: ItemBank) -> tuple[CommonItems, list[str]]:
    shared = base.curves.places_of(new.curves.names)
    pairs = {index: place for index, place in shared.items() if new.curves.known[index]}
    unlike = []
    for index, place in list(pairs.items()):
        one, other = new.curves.models[index], base.curves.models[place]
        nominal = one.model.shape is Shape.UNORDERED
        if one.model != other.model:
            unlike.append(f"{one.name} ({one.model.label} against {other.model.label})")
        elif nominal or not np.array_equal(one.points, other.points) or one.mirror != other.mirror:
            unlike.append(f"{one.name} ({'nominal' if nominal else 'other scores'})")
        else:
            continue
        del pairs[index]
    if 3 * len(unlike) > len(pairs):
        template = (
            "The banks have different models for their common items: {}. A link needs the same binary or ordinal "
            "model in both. Calibrate again with that, or with {anchors}."
        )
        raise InputError(Message(template, listing(unlike, 3)))
    if len(pairs) < FEWEST_ITEMS:
        raise InputError(
            f"Too few common items: the banks share {len(pairs)}, and a link needs at least {FEWEST_ITEMS}. "
            "Items are matched by name."
        )
    one_form, other_form = new.curves.take(list(pairs)), base.curves.take(list(pairs.values()))
    names = zip(one_form.names, other_form.names, strict=True)
    answers = [effective_answers(new.record(in_new).n, base.record(in_base).n) for in_new, in_base in names]
    common = CommonItems(one_form, other_form, base.reference, np.array(answers))
    return common, [f"Not used, as their models differ: {listing(unlike)}."] if unlike else []
