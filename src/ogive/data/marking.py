"""From a column of answers or of scores to an item."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ogive.arrays import Flags, Floats, Integers
from ogive.data.column import NO_VALUE, Column, number_label
from ogive.data.item import Coded, Item, compact, recode
from ogive.data.limits import within_limit
from ogive.data.table import Table
from ogive.errors import Choices, InputError
from ogive.messages import Message

BLANK = "(blank)"
"""The option of those who gave no answer, where that counts as wrong."""

_MOST_CHOICES = 64
_MARKS = re.compile(r"[a-j](?:[\s,;+&/]*[a-j])+|[a-z](?:\s*[,;+&]\s*[a-z])+")
_NUMBER = re.compile(r"[+-]?(\d{1,15}([.,]\d*)?|\.\d+)")


@dataclass(frozen=True)
class MissingCodes:
    """Values that the user has declared to mean no score."""

    labels: tuple[str, ...]

    @cached_property
    def numbers(self) -> Floats:
        return np.array([float(label.replace(",", ".")) for label in self.labels if _NUMBER.fullmatch(label)])

    def among(self, column: Column) -> Flags:
        is_code = (column.numbers[:, None] == self.numbers).any(axis=1)
        if self.labels and isinstance(column.values, pl.Series):
            is_code |= column.values.str.to_lowercase().is_in([label.lower() for label in self.labels]).to_numpy()
        return np.asarray(is_code)


def scored_item(table: Table, column: Column, missing: MissingCodes, zeroed: Flags | None) -> Item:
    """An item from a column of scores. `zeroed` is the people whose blanks score 0, or None if nobody's do."""
    if plain := _plain_item(column, missing, zeroed):
        return plain
    declared = missing.among(column)
    if (unreadable := column.words & ~declared).any():
        row = column.first_row(unreadable)
        label, choices = column.label_at(row), Choices()
        remedy = Message("or if it means no score, say so with {missing}.")
        if column.meanings:
            remedy = Message("list the ratings with {levels}, ") + remedy
        else:
            choices = {"It means no score": {"missing": [label]}, "It scores 0": {"zero": [label]}}
            if table.named and table.known.items is None:
                choices["The column is no item"] = {"not_items": [column.name]}
        raise InputError(table.quoting(row, column) + ", which is not a score. Correct it, " + remedy, choices)
    numbers = np.where(column.empty, 0.0, column.numbers)
    scoring = ~declared & (~column.empty | (zeroed is not None))
    points = np.unique(numbers[scoring]) + 0.0  # no negative zero
    options = np.where(scoring, np.searchsorted(points, numbers), -1)
    answers, counts = _answers(column, options, len(points), zeroed)
    written = [column.meanings.get(score, number_label(score)) for score in points.tolist()] if column.meanings else []
    return Item(column.name, answers, counts, points, tuple(written) if len(set(written)) == len(points) > 0 else None)


def _plain_item(column: Column, missing: MissingCodes, zeroed: Flags | None) -> Item | None:
    """The short way, for a column of a matrix with no gaps. Thousands of columns make each step count."""
    values = column.values
    if isinstance(values, pl.Series) or values.dtype.kind != "i" or column.rows is not None or column.meanings:
        return None
    if zeroed is not None or not set(missing.numbers.tolist()).isdisjoint(values.tolist()):
        return None
    return Item(column.name, Coded(slice(None), column.codes, len(values)), column.counts, values.astype(float))


def out_of(item: Item, maximum: float) -> Item:
    """Add full marks to an item's possible scores, if nobody earned them."""
    if not (item.size and maximum > item.points[-1] + 1e-9):
        return item
    answers = Coded(item.who, item.answers.codes, item.answers.size + 1)
    return replace(
        item, answers=answers, counts=np.append(item.counts, 0), points=np.append(item.points, maximum), written=None
    )


def with_answers(item: Item, answers: Column | None, persons: int) -> Item:
    """Make the answers behind an item's scores its options, if they are a few choices that each earn one score."""
    full_marks_earned = item.size and item.points[-1] > 0 and item.counts[-1]
    if answers is None or not full_marks_earned or answers.variety > _MOST_CHOICES:
        return item
    labels = answers.for_everyone(persons).text().gather(np.arange(persons)[item.who]).replace("", BLANK)
    pairs = pl.DataFrame({"option": labels, "points": item.scores}).unique()
    options = sorted(pairs["option"], key=lambda option: _natural_order("" if option == BLANK else option))
    if len(options) > len(set(options)):
        return item
    worth = dict(pairs.rows())
    codes = labels.cast(pl.Enum(options)).to_physical().to_numpy().astype(np.int8)
    key = "|".join(option for option in options if worth[option] == item.levels[-1])
    points = np.array([worth[option] for option in options])
    coded = Coded(item.who, codes, len(options))
    return Item(item.name, coded, np.bincount(codes), points, tuple(options), key, marked_by_file=True)


def blank_values(columns: Sequence[Column], entries: Sequence[str]) -> list[Flags]:
    """Which of each column's values are blanks. NA and its like are, unless the test's answers are words."""
    worded = any(re.search(r"[^\W\d]{2}", entry) and not _MARKS.fullmatch(entry.casefold()) for entry in set(entries))
    plain = {entry.casefold() for entry in entries} <= {"true", "false", "yes", "no"}
    blanks = NO_VALUE if plain or not worded else {""}
    return [np.array([label.casefold() in blanks for label in col.labels]) for col in columns]


def keyed_item(column: Column, entry: str, blank: Flags, missing: MissingCodes, zeroed: Flags | None) -> Item:
    within_limit(f"The item {column.name!r}", len(column.counts), "different answers")
    declared = missing.among(column)
    given = [label for label, skip in zip(column.labels, blank | declared, strict=True) if not skip]
    accepted, in_order = accepted_answers(entry, given)

    meanings = [
        None if skip or (is_blank and zeroed is None) else "" if is_blank else canonical(label, in_order)
        for label, is_blank, skip in zip(column.labels, blank, declared, strict=True)
    ]
    # An option goes by the key's spelling, or else by its commonest.
    spelling = {meanings[value]: column.labels[value] for value in np.argsort(column.counts, kind="stable")}
    spelling.update({**accepted, "": BLANK})
    order = sorted({meaning for meaning in meanings if meaning is not None} | set(accepted), key=_natural_order)
    numbers = {meaning: number for number, meaning in enumerate(order)}
    options = np.array([-1 if meaning is None else numbers[meaning] for meaning in meanings])
    answers, counts = _answers(column, options, len(order), zeroed)
    points = np.array([meaning in accepted for meaning in order], float)
    return Item(column.name, answers, counts, points, tuple(spelling[meaning] for meaning in order), entry)


def accepted_answers(entry: str, given: Sequence[str]) -> tuple[dict[str, str], bool]:
    """Each answer that a key entry accepts, by its canonical spelling; and whether the order of marks matters."""
    in_order = _is_ordering(given, entry)
    whole = canonical(entry, in_order) in {canonical(label, in_order) for label in given}
    alternatives = [entry] if whole else [part.strip() for part in entry.split("|") if part.strip()]
    return {canonical(part, in_order): part for part in alternatives}, in_order


def _answers(column: Column, options: Integers, size: int, zeroed: Flags | None) -> tuple[Coded, Integers]:
    """`options` is the option that each of the column's values stands for, or -1 for no score."""
    codes = recode(column.codes, options, size)
    if column.rows is not None:
        kept = codes >= 0 if zeroed is None else (codes >= 0) & zeroed[column.rows]
        return Coded(column.rows[kept].astype(np.int32), codes[kept], size), np.bincount(codes[kept], minlength=size)
    if options.min() >= 0 and (zeroed is None or zeroed.all()):
        return Coded(slice(None), codes, size), np.bincount(options, column.counts, size).astype(int)
    who = compact(codes >= 0 if zeroed is None else (codes >= 0) & zeroed)
    return Coded(who, codes := codes[who], size), np.bincount(codes, minlength=size)


def canonical(label: str, in_order: bool) -> str:
    """One spelling for answers that mean the same: 'b' and 'B', '01' and '1', 'D, B' and 'BD'."""
    text = " ".join(label.casefold().split())
    if _NUMBER.fullmatch(text):
        return number_label(float(text.replace(",", ".")))
    if _MARKS.fullmatch(text) and len(set(marks := re.findall("[a-z]", text))) == len(marks):
        return "".join(marks if in_order else sorted(marks))
    return text


def _is_ordering(given: Sequence[str], entry: str) -> bool:
    """Where most answers are the key's letters in another order, the order is the answer."""
    letters = canonical(entry, in_order=False)
    shuffles = {canonical(label, in_order=True) for label in given if canonical(label, in_order=False) == letters}
    return len(letters) > 2 and len(shuffles) > max(1, len({canonical(label, in_order=True) for label in given}) / 2)


def _natural_order(meaning: str) -> tuple[bool, float, int, str]:
    number = float(meaning.replace(",", ".")) if _NUMBER.fullmatch(meaning) else np.inf
    return meaning == "", number, len(meaning), meaning
