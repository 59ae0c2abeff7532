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
    """Ask for a key if the total counts one option of each item: the options' numbers were taken for scores."""
    total = _unexplained_total(reading)
    if total is None or not reading.all_sampled or reading.from_an_export:
        return
    known = ~np.isnan(totals := reading.cells(total))
    answers, totals = reading.matrix[known], totals[known]
    options = [np.unique(given[~np.isnan(given)]) for given in answers.T]
    if totals.max() > len(options) or not all(0 < len(choices) <= 30 for choices in options):
        return
    right, key = np.zeros(answers.shape), np.zeros(len(options))
    for _ in range(4):  # each item in turn takes the option that best explains what the others leave of the total
        for number, choices in enumerate(options):
            left, chosen = totals - right.sum(axis=1) + right[:, number], answers[:, [number]] == choices
            best = (left[:, None] - chosen).var(axis=0).argmin()
            right[:, number], key[number] = chosen[:, best], choices[best]
    if (right.sum(axis=1) == totals).mean() >= 0.9:
        entries = {col.name: number_label(entry) for col, entry in zip(reading.columns, key.tolist(), strict=True)}
        raise InputError(
            f"In {reading.table.source}, the items hold the numbers of options, and not scores: {total.name!r} counts "
            + Message("the answers that match a key. Give the key with {key}."),
            {f"Use the key that gives {total.name}": {"key": entries}},
        )


def disagrees(reading: Reading) -> None:
    if (total := _unexplained_total(reading)) is None:
        return
    aside = {f"{total.name} is not their sum; leave it aside": {"not_items": [total.name]}}
    raise InputError(
        f"In {reading.table.source}, the column {total.name!r} is not the sum of the items "
        f"({listing((item.name for item in reading.items), 4)}) for nearly anybody. If they are answers and not "
        + Message("scores, give a key with {key}. If the items are wrong, name them with {items}."),
        _options_that_reconcile(reading, total) | aside,
    )


def _unexplained_total(reading: Reading) -> Column | None:
    """A total that disagrees for nearly everybody, with no key to blame, and is not the sum on another scale."""
    said = reading.said
    if reading.keyed or said.items is not None or not reading.totals or len(reading.rows) < _FEWEST_PEOPLE:
        return None
    if said.not_items and reading.from_an_export:
        return None
    variants = [sums := reading.sums]
    if reading.options.reverse and reading.all_sampled:
        names = [item.name for item in reading.items]
        turned = item_indices(names, reading.options.listed("reverse"), Option("reverse"))
        variants.append(sums - 2 * np.nansum(reading.matrix[:, turned], axis=1))
    complete = ~np.isnan(reading.matrix).any(axis=1)
    parts = reading.table.at(reading.roles.sums)  # a total may be that of one part
    for total in reading.totals:
        cells = reading.cells(total)
        rows = usable if (usable := complete & ~np.isnan(cells)).sum() >= _FEWEST_PEOPLE else ~np.isnan(cells)
        rescaled = any(_rises_with(cells[rows], variant[rows]) for variant in variants)
        measured = (np.abs(100 * cells - np.rint(100 * cells)) > 1e-6).mean() > 0.5  # a criterion, and no sum of marks
        is_criterion = measured and not (sums % 0.25).any()
        if rescaled or is_criterion or total in parts or reading.disagreement(total, sums) < 0.8:
            return None
    return reading.totals[0]


def _rises_with(total: Floats, sums: Floats) -> bool:
    """Whether a total rises with the sums, as a percentage, a mean or a scaled score does."""
    ranks = (np.searchsorted(np.sort(values), values).astype(float) for values in (total, sums.round(6)))
    pairs = (np.column_stack([total, sums]), np.column_stack(list(ranks)))
    return any(standardised(pair).prod(axis=1).mean() > 0.995 for pair in pairs)


def _options_that_reconcile(reading: Reading, total: Column) -> Choices:
    """Where the total is exactly a weighted sum of the items, the options that give those weights."""
    rows = ~np.isnan(reading.matrix).any(axis=1) & ~np.isnan(totals := reading.cells(total))
    if not reading.all_sampled or rows.sum() < len(reading.items) + 5:
        return {}
    design = np.column_stack([reading.matrix[rows], np.ones(rows.sum())])
    weights = np.linalg.lstsq(design, totals[rows])[0]
    if np.abs(design @ weights - totals[rows]).max() > 0.02:
        return {}
    named = dict(zip((item.name for item in reading.items), (weights[:-1].round(2) + 0.0).tolist(), strict=True))
    left_out, turned = [name for name in named if not named[name]], [name for name in named if named[name] < 0]
    if len({abs(weight) for weight in named.values()} - {0}) == 1 and (left_out or turned) and reading.table.named:
        options = {name: names for name, names in (("not_items", left_out), ("reverse", turned)) if names}
        return {f"Score them as {total.name} does": dict(options)}
    binary = all(set(item.points.tolist()) <= {0, 1} for item in reading.items)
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
