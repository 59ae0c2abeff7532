"""A total in the file is a free check of the items, the key and the scoring."""

from collections.abc import Sequence

import numpy as np

from ogive.arrays import Floats
from ogive.data import vocabulary
from ogive.data.checks.reading import Reading, rounding_slack, standardised
from ogive.data.column import Column, number_label
from ogive.data.item import item_indices
from ogive.errors import Choices, InputError
from ogive.messages import Message, Option
from ogive.wording import listing, people

_FEWEST_PEOPLE = 5


def shows_a_key(reading: Reading) -> None:
    """Option numbers that were taken for scores: the total counts one option of each item."""
    total = _unexplained(reading)
    if total is None or not reading.all_sampled or reading.from_an_export:
        return
    known = ~np.isnan(totals := reading.cells(total))
    answers, totals = reading.matrix[known], totals[known]
    options = [np.unique(own[~np.isnan(own)]) for own in answers.T]
    if totals.max() > len(options) or not all(0 < len(own) <= 30 for own in options):
        return
    right, key = np.zeros(answers.shape), np.zeros(len(options))
    for _ in range(4):  # each item in turn takes the option that best explains what the others leave of the total
        for number, own in enumerate(options):
            left, chosen = totals - right.sum(axis=1) + right[:, number], answers[:, [number]] == own
            best = (left[:, None] - chosen).var(axis=0).argmin()
            right[:, number], key[number] = chosen[:, best], own[best]
    if (right.sum(axis=1) == totals).mean() >= 0.9:
        entries = {own.name: number_label(entry) for own, entry in zip(reading.columns, key.tolist(), strict=True)}
        raise InputError(
            f"In {reading.table.source}, the items hold the numbers of options, and not scores: {total.name!r} counts "
            + Message("the answers that match a key. Give the key with {key}."),
            {f"Use the key that gives {total.name}": {"key": entries}},
        )


def disagrees(reading: Reading) -> None:
    if (total := _unexplained(reading)) is None:
        return
    choices: Choices = {
        **_remedies(reading, total),
        f"{total.name} is not their sum; leave it aside": {"not_items": [total.name]},
    }
    raise InputError(
        f"In {reading.table.source}, the column {total.name!r} is not the sum of the items "
        f"({listing((own.name for own in reading.items), 4)}) for nearly anybody. If they are answers and not scores, "
        + Message("give a key with {key}. If the items are wrong, name them with {items}."),
        choices,
    )


def _unexplained(reading: Reading) -> Column | None:
    """A total that disagrees for nearly everybody, with no key to blame, and is not the sum on another scale."""
    said = reading.said
    if reading.keyed or said.items is not None or not reading.totals or len(reading.rows) < _FEWEST_PEOPLE:
        return None
    if said.not_items and reading.from_an_export:
        return None
    sums = reading.sums
    if reading.options.reverse and reading.all_sampled:
        turned = item_indices([own.name for own in reading.items], reading.options.listed("reverse"), Option("reverse"))
        variants = [sums, sums - 2 * np.nansum(reading.matrix[:, turned], axis=1)]
    else:
        variants = [sums]
    complete = ~np.isnan(reading.matrix).any(axis=1)
    parts = [reading.table.columns[index] for index in reading.roles.sums]  # a total may be that of one part
    for total in reading.totals:
        cells = reading.cells(total)
        rows = own if (own := complete & ~np.isnan(cells)).sum() >= _FEWEST_PEOPLE else ~np.isnan(cells)
        rescaled = any(_rises_with(cells[rows], own[rows]) for own in variants)
        measured = (np.abs(100 * cells - np.rint(100 * cells)) > 1e-6).mean() > 0.5  # a criterion, and no sum of marks
        if (
            rescaled
            or (measured and not (sums % 0.25).any())
            or total in parts
            or reading.disagreement(total, sums) < 0.8
        ):
            return None
    return reading.totals[0]


def _rises_with(total: Floats, sums: Floats) -> bool:
    """As a percentage, a mean or a scaled score does."""
    ranks = (np.searchsorted(np.sort(own), own).astype(float) for own in (total, sums.round(6)))
    pairs = (np.column_stack([total, sums]), np.column_stack(list(ranks)))
    return any(standardised(own).prod(axis=1).mean() > 0.995 for own in pairs)


def _remedies(reading: Reading, total: Column) -> Choices:
    """Where the total is exactly a weighted sum of the items, the options that give those weights."""
    rows = ~np.isnan(reading.matrix).any(axis=1) & ~np.isnan(totals := reading.cells(total))
    if not reading.all_sampled or rows.sum() < len(reading.items) + 5:
        return {}
    design = np.column_stack([reading.matrix[rows], np.ones(rows.sum())])
    weights = np.linalg.lstsq(design, totals[rows])[0]
    if np.abs(design @ weights - totals[rows]).max() > 0.02:
        return {}
    named = dict(zip((own.name for own in reading.items), (weights[:-1].round(2) + 0.0).tolist(), strict=True))
    left_out, turned = [own for own in named if not named[own]], [own for own in named if named[own] < 0]
    if len({abs(own) for own in named.values()} - {0}) == 1 and (left_out or turned) and reading.table.named:
        options = {name: own for name, own in (("not_items", left_out), ("reverse", turned)) if own}
        return {f"Score them as {total.name} does": dict(options)}
    binary = all(set(own.points.tolist()) <= {0, 1} for own in reading.items)
    return {f"Give them the points that {total.name} does": {"points": named}} if binary and not turned else {}


def total_notes(columns: Sequence[Column], totals: Floats, items: int) -> list[str]:
    differing, slack = {}, rounding_slack(totals, items)
    for column in columns:
        if vocabulary.is_total(column.name) and column.numeric and column.variety:
            gaps = np.abs(column.cells - totals)
            differing[column.name] = (int((gaps > slack).sum()), int((gaps >= 0).sum()))
    if agreeing := [name for name, (wrong, compared) in differing.items() if compared and not wrong]:
        return [f"The items add up to the column {agreeing[0]!r}."]
    return [
        f"The column {name!r} differs from the sum of the items for {people(wrong)}; Ogive uses the sum."
        for name, (wrong, _) in differing.items()
        if wrong
    ]
