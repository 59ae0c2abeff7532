"""Parameter tables with headings: mirt's, catR's, catsim's and plain ones."""

import re
from functools import cached_property

import numpy as np

from ogive.analyses.banks.foreign.parameter_file import FileItem, ParameterFile
from ogive.analyses.irt.groups import EVERYONE, Group
from ogive.arrays import Flags, Floats
from ogive.data.column import Column
from ogive.data.footers import without_totals
from ogive.data.table import Table
from ogive.data.vocabulary import words
from ogive.errors import InputError
from ogive.messages import Message, Option
from ogive.models.catalogue import Model, model_named
from ogive.wording import listing

_SLOPES = {"a", "a1", "alphaj", "slope", "discrimination", "dscrmn"}
_DIFFICULTIES = {"b", "difficulty", "location", "dffclt"}
_THRESHOLDS = {"b1", "b 1", "betaj1", "deltaj1"}
_FLOORS = {"c", "g", "guess", "guessing", "gussng", "pseudo guessing", "asymptote", "lower asymptote"}
_NAMES = ("item", "item name", "name", "item id", "itemid", "id", "question", "label", "")
_STEP = re.compile(r"(b|d|betaj|deltaj) ?(\d+)")
_AS_THRESHOLDS = "Give each threshold on the scale of ability, as b1, b2 and so on, and no other location."
_UNREADABLE = {
    "a2,c1": "has mirt's nominal items, which cannot be read.",
    "a2": "has more than one slope for each item. Ogive's banks have one dimension.",
    "a1,t1": "has mirt's unfolding items (ggum), which cannot be read.",
    "u,log s": "has mirt's asymmetric items (5PL), which cannot be read.",
    "u,s": "has mirt's asymmetric items (5PL), which cannot be read.",
    "alpha1,c1": "has catR's nominal items (NRM), which cannot be read.",
    "bj,c1": f"has catR's modified graded items (MGRM). {_AS_THRESHOLDS}",
    "lambdaj": f"has catR's rating scale items (RSM). {_AS_THRESHOLDS}",
    "entry,measure": "is from Winsteps. Write its IFILE in fixed width, with the items' names.",
}
"""Headings that together show a table which is not read, and why."""


class _Columns:
    """Hands out a table's columns by heading, each of them once."""

    def __init__(self, table: Table) -> None:
        self.table, self.used = table, set[int]()
        self.headings = [words(column.name).removeprefix("items ") for column in table.columns]

    def find(self, *headings: str) -> Column | None:
        found = [index for index, name in enumerate(self.headings) if name in headings and index not in self.used]
        if len(found) > 1:
            names = listing(self.table.columns[index].name for index in found)
            raise InputError(f"{self.table.source} has the columns {names}, which mean the same. Keep one.")
        self.used.update(found)
        return self.table.columns[found[0]] if found else None

    def numbers(self, *headings: str, blank: float | None = None) -> Floats:
        if (column := self.find(*headings)) is None:
            return np.full(self.table.height, np.nan if blank is None else blank)
        if (wrong := column.words | (column.empty & (blank is None))).any():
            row = column.first_row(wrong)
            raise InputError(
                f"{self.table.place(row, column)} holds {column.label_at(row)!r}, where a number is needed."
            )
        return np.where(column.empty, np.nan if blank is None else blank, column.numbers)[column.codes]

    def peek(self, heading: str) -> Floats:
        """A column's numbers, without using it up."""
        column = dict(zip(self.headings, self.table.columns, strict=True)).get(heading)
        return np.full(self.table.height, np.nan) if column is None else column.cells

    def steps(self, *prefixes: str) -> Floats:
        """Items x thresholds. An item with fewer than the others has NaN after its last."""
        matches = filter(None, map(_STEP.fullmatch, self.headings))
        found = sorted((int(match[2]), match[0]) for match in matches if match[1] in prefixes and match[0] != "d0")
        steps = np.array([self.numbers(name, blank=np.nan) for _, name in found]).reshape(-1, self.table.height).T
        if [number for number, _ in found] != list(range(1, len(found) + 1)):
            names = listing(name for _, name in found)
            raise InputError(f"{self.table.source} has the thresholds {names}. Number them from 1, with no gap.")
        self.refuse((np.isnan(steps[:, :-1]) & ~np.isnan(steps[:, 1:])).any(axis=1), "lacks one of its thresholds.")
        return steps

    @cached_property
    def names(self) -> list[str]:
        labels, first = next(filter(None, map(self.find, _NAMES)), None), self.table.columns[0]
        if labels is None and not first.numeric and first.variety == self.table.height:
            labels = self.find(self.headings[0])
        return [labels.label_at(row) if labels else str(row + 1) for row in range(self.table.height)]

    def refuse(self, items: Flags, cause: str) -> None:
        if items.any():
            raise InputError(f"In {self.table.source}, the item {self.names[items.argmax()]!r} " + cause)


def read(table: Table, model: str | None) -> ParameterFile:
    table = without_totals(table)
    columns = _Columns(table)
    has = set(columns.headings)
    asked = None if model is None else model_named(model)
    _require_known_headings(columns, asked)
    slopes = columns.numbers(*_SLOPES, blank=None if has & _SLOPES else 1)
    in_intercepts = not has & (_DIFFICULTIES | _THRESHOLDS)
    d_is_intercept = "a1" in has and not has & {"intercept", *_DIFFICULTIES} and (in_intercepts or "u" in has)
    if in_intercepts or d_is_intercept:
        single = columns.numbers("d" if d_is_intercept else "intercept", blank=np.nan)
    else:
        single = -slopes * columns.numbers(*_DIFFICULTIES, blank=np.nan)
    steps, kinds = _intercepts(columns, asked) if in_intercepts else _thresholds(columns, slopes, asked)
    floors = columns.numbers(*_FLOORS, blank=0)
    ceilings = columns.numbers("u", "upper asymptote", "d", blank=1)
    binary, counts = ~np.isnan(single), (~np.isnan(steps)).sum(axis=1)
    columns.refuse(~binary & (counts == 0), "has no difficulty or intercept.")
    columns.refuse(binary & (counts > 0), f"has both a location and steps. {_AS_THRESHOLDS}")
    columns.refuse((counts > 1) & ((floors != 0) | (ceilings != 1)), "has an asymptote beside its thresholds.")
    if d_is_intercept and not (asked and asked.kind == "binary"):
        # mirt's ideal-point items have a1 and d too, but no g or u, and their d is never positive.
        bare = binary & np.isnan(columns.peek("g")) & np.isnan(columns.peek("u")) & (floors == 0)
        template = "has a1 and d without g and u, as mirt's ideal-point items do. If it is logistic, use {model}."
        columns.refuse(bare & (single[bare] <= 0).all(), Message(template, model="2pl"))
    entries = [
        FileItem(
            name,
            slopes[row],
            [single[row]] if binary[row] else steps[row, : counts[row]].tolist(),
            floors[row],
            ceilings[row],
            kinds[row] if has & _SLOPES or counts[row] > 1 else "rasch",
        )
        for row, name in enumerate(columns.names)
    ]
    groups = _population(columns)
    unused = [column.name for index, column in enumerate(table.columns) if column.name and index not in columns.used]
    notes = (table.noting(f"Columns not used: {listing(unused)}.") if unused else table).notes
    from_mirt = ("a1" in has and in_intercepts) or {"a", "g", "u"} <= has
    return ParameterFile(entries, "mirt" if from_mirt else None, notes, groups)


def _require_known_headings(columns: _Columns, asked: Model | None) -> None:
    table, has = columns.table, set(columns.headings)
    for headings, cause in _UNREADABLE.items():
        if has.issuperset(headings.split(",")):
            raise InputError(f"{table.source} {cause}")
    if sum(bool(re.search(r" items a1?$", name)) for name in columns.headings) > 1:
        raise InputError(f"{table.source} has a set of parameters for each of several groups. Give one group's table.")
    if has & _DIFFICULTIES and any(re.fullmatch(r"(d|delta|tau|step|threshold) ?[12]", name) for name in has):
        raise InputError(f"{table.source} gives a location and steps. {_AS_THRESHOLDS}")
    located = has & (_DIFFICULTIES | _THRESHOLDS)
    if located and not has & _SLOPES and (has & _FLOORS or not (asked and asked.slope == "one")):
        template = "{} has no slopes. Add a column headed a, or for Rasch logits use {model} and {scale}."
        raise InputError(Message(template, table.source, model="pcm" if has & _THRESHOLDS else "rasch", scale=1))
    if not (located or (has & _SLOPES and "intercept" in has) or ("a1" in has and has & {"d", "d1"})):
        found = listing(column.name for column in table.columns) if table.named else "unnamed"
        raise InputError(f"{table.source} needs columns headed a and b, and may have c and d. Its columns are {found}.")


def _intercepts(columns: _Columns, asked: Model | None) -> tuple[Floats, list[str]]:
    """Items x steps, and each item's model, from mirt's d1, d2 and so on. Its GPCM adds up its steps, from a d0."""
    steps, origins = columns.steps("d"), columns.numbers("d0", blank=np.nan)
    for step in range(steps.shape[1] + 1):
        scoring = columns.numbers(f"ak{step}", blank=step)
        columns.refuse(scoring != step, f"is nominal (see ak{step}), so cannot be read.")
    adjacent = ~np.isnan(origins)
    if asked and asked.kind == "adjacent" and steps.shape[1] > 1 and not adjacent.any():
        template = "{} has no d0, so mirt's items are graded. Add it, or leave out {model}."
        raise InputError(Message(template, columns.table.source))
    steps = np.where(adjacent[:, None], np.diff(steps, prepend=origins[:, None]), steps)
    return steps, np.where(adjacent, "gpcm", "graded").tolist()


def _thresholds(columns: _Columns, slopes: Floats, asked: Model | None) -> tuple[Floats, list[str]]:
    """The same from b1, b2 and so on. In mirt's rsm and gpcmIRT, a step's logit is a1 (ability - b) + c."""
    has, thresholds = set(columns.headings), columns.steps("b", "betaj", "deltaj")
    kind = "graded" if "betaj1" in has else "adjacent" if "deltaj1" in has else asked and asked.kind
    steps, ratings = -slopes[:, None] * thresholds, (~np.isnan(thresholds)).sum(axis=1) > 1
    if {"a1", "b1", "c"} <= has:
        shifted = np.nan_to_num(columns.peek("c")) != 0
        shared = len(thresholds) > 1 and np.ptp(thresholds[:, 0]) == 0
        if "g" in has or (shifted & ratings).any() or (shared and not shifted[0]):
            template = (
                "has a location c beside graded or falling thresholds, as in mirt's graded rating scale model (grsm), "
                "which cannot be read. Its rsm can, with {model}."
            )
            graded = (kind == "graded") | ~(np.diff(thresholds) >= 0).any(axis=1)
            columns.refuse(shifted & ratings & graded, Message(template, model="rsm"))
            steps += columns.numbers("c", blank=0)[:, None]
    if ratings.any() and kind not in ("graded", "adjacent"):
        template = "Use {model}, or {} for partial-credit and rating scale (rsm) items."
        remedy = Message(template, Option("model", "gpcm"), model="graded")
        raise InputError(f"{columns.table.source} does not show which model its thresholds are for. " + remedy)
    return steps, ["gpcm" if kind == "adjacent" else "graded"] * len(steps)


def _population(columns: _Columns) -> tuple[Group, ...]:
    """All of mirt's `coef(simplify = TRUE)`, as a table, ends with the mean and the variance on every row."""
    if columns.headings[-2:-1] != ["means"]:
        return ()
    mean, variance = (float(columns.numbers(name)[0]) for name in columns.headings[-2:])
    if variance <= 0:
        raise InputError(f"{columns.table.source} gives ability a variance of {variance:g}, which is not above 0.")
    return (Group(EVERYONE, mean, variance),)
