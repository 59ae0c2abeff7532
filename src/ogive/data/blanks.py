"""What an empty cell means: a wrong answer, a question that was not reached, or one that was not set."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ogive.arrays import Flags, Floats, Integers
from ogive.data import vocabulary
from ogive.data.column import Column
from ogive.data.item import Coded, Item, compact
from ogive.data.marking import BLANK
from ogive.data.table import Table
from ogive.errors import Choices, InputError
from ogive.messages import Message, Option
from ogive.wording import people

_BLANKS = Option("blank", "wrong"), Option("blank", "missing")
SKIPPED_OR_NOT_SET: Choices = {
    "They were skipped, and earn 0": {"blank": "wrong"},
    "They have no score": {"blank": "missing"},
}
_LONGEST_RATING_SCALE, _MOST_MARKS = 7, 50


def blanks_in_scores(
    table: Table, columns: Sequence[Column], notes: list[str], *, are_marks: bool
) -> tuple[Flags | None, bool]:
    """Decide what blanks mean in a table with no key, and ask where the scores only look like marks.

    Gives the people whose blanks earn 0, or None; and whether blanks are left that may be skipped questions.
    """
    _ask_about_ticks(table, columns)
    columns = [col for col in columns if col.variety]
    if table.known.items is not None or table.known.survey or any(col.rows is not None for col in columns):
        return None, False
    if not any(not col.holds_integers and col.empty.any() and "" in col.labels for col in columns):  # NA is no blank
        return None, False
    blanks = [col.empty for col in columns]
    if are_marks:
        return people_present(table, columns, blanks, notes), False
    empty = sum(col.is_blank.astype(np.int32) for col in columns)
    present = np.asarray(empty < len(columns))
    if not np.any(present & (empty > 0)):
        return None, False
    # A small class may skip enough to look planned, and has no booklets.
    if present.sum() >= 100 and _sign_of_a_plan(columns, blanks, present):
        return None, False
    if sign := _sign_of_marks(table, columns):
        raise InputError(
            f"In {table.source}, some cells are blank, and the scores may be marks: {sign}. "
            + Message("Use {} if a blank is a skipped question, which earns 0; or {} if it has no score.", *_BLANKS),
            SKIPPED_OR_NOT_SET,
        )
    return None, True


def with_unreached(items: Sequence[Item], blank_marks: Mapping[str, Flags], persons: int) -> list[Item]:
    """Record who did not reach each item: they left it and all later ones blank, and did not just skip it.

    `blank_marks` is the people whose 0 was a blank, for the items that hold marks.
    """
    tail, skip_rates = list[int](), list[float]()  # from the last item backward
    stopped, lengths = np.ones(persons, bool), np.zeros(persons, np.int32)  # of each person's final run of blanks
    for index in (index for index in reversed(range(len(items))) if items[index].size):
        item = items[index]
        if item.written and BLANK in item.written:
            blank = item.answers.codes == item.written.index(BLANK)
        else:
            blank = blank_marks.get(item.name, np.zeros(persons, bool))[item.who]
        went_on = ~stopped[item.who]
        stopped[item.who] &= blank
        if not stopped[item.who].any():
            break
        tail.append(index)
        skip_rates.append(blank[went_on].sum() / max(went_on.sum(), 1))
        lengths[item.who] = np.where(stopped[item.who], len(tail), lengths[item.who])
    result, runs = list(items), np.bincount(lengths, minlength=len(tail) + 1)
    skipped = _mostly_skipped(runs, np.array(skip_rates))
    lengths = np.maximum.accumulate(np.arange(len(runs)) * ~skipped)[lengths]
    for length, index in enumerate(tail[: lengths.max()], 1):
        who = np.arange(persons)[items[index].who]
        result[index] = replace(items[index], unreached=who[lengths[who] >= length])
    return result


def _mostly_skipped(runs: Integers, skip_rates: Floats) -> Flags:
    """For each length of a final run of blanks, from 0: whether its first blank is more often a skip than time up.

    `runs` counts the people with each length. An item's skip rate is among those who went on, and so is unknown for
    the last. There, a lone blank is a skip if it is over twice as common as the next longer runs.
    """
    skipped = np.zeros(len(runs), bool)
    skipped[1:] = 2 * skip_rates * (runs[:-1] + runs[1:]) > runs[1:]
    skipped[1:2] = runs[1:2] > 2 * runs[2:5].sum() / 3
    return skipped


def with_zeros(item: Item, present: Flags) -> Item:
    """Give 0 to each of the people `present` who has no score on an item that holds marks."""
    scores = np.zeros(len(present))
    scores[item.who] = item.scores
    points = np.union1d(item.points, [0.0])
    codes = np.searchsorted(points, scores[present])
    answers, counts = Coded(compact(present), codes, len(points)), np.bincount(codes, minlength=len(points))
    return Item(item.name, answers, counts, points, counted=item.counted, blank="wrong")


def _sign_of_marks(table: Table, columns: Sequence[Column]) -> str | None:
    """What sets marks apart from the ratings of a questionnaire, and from a researcher's matrix with gaps."""
    numbers = np.concatenate([col.numbers[~np.isnan(col.numbers)] for col in columns])
    if not len(numbers) or numbers.min() < 0 or numbers.max() > _MOST_MARKS or (numbers % 0.25).any():
        return None
    if (numbers % 1).any():
        return "some are parts of a point"
    if numbers.max() > _LONGEST_RATING_SCALE:
        return f"they run up to {numbers.max():g}"
    if (numbers.min(), numbers.max()) == (0, 5):
        return "they run from 0 to 5"
    if numbers.min() > 0 or table.path is None:
        return None
    if np.ptp([col.ends[1] for col in columns]) > 1:
        return "the items have different highest scores"
    names = table.names
    sign = next((name for name in names if vocabulary.names_pupils(name) or vocabulary.is_overall_total(name)), None)
    return sign and f"they start at 0, beside the column {sign!r}"


def _ask_about_ticks(table: Table, columns: Sequence[Column]) -> None:
    """Some mark only the right answers. Read as gaps, the blanks would give everybody full marks."""
    ticked = all(col.variety <= 1 for col in columns) and sum(col.empty.any() and col.variety for col in columns) > 2
    if ticked and table.height > 4:
        raise InputError(
            f"In {table.source}, each item has one score or a blank. "
            + Message("Use {blank} if a blank is a wrong answer.", blank="wrong"),
            {"Blanks are wrong answers": {"blank": "wrong"}, "Blanks have no score": {"blank": "missing"}},
        )


def people_present(table: Table, columns: Sequence[Column], blanks: Sequence[Flags], notes: list[str]) -> Flags:
    """The people whose blanks are wrong answers: those who answered anything."""
    present, count, cells = np.zeros(table.height, bool), 0, 0
    for column, blank in zip(columns, blanks, strict=True):
        present[slice(None) if column.rows is None else column.rows] |= ~blank[column.codes]
    for column, blank in zip(columns, blanks, strict=True):
        theirs = present if column.rows is None else present[column.rows]
        count += int(blank[column.codes[theirs]].sum())
        cells += int(theirs.sum())
    if all(col.rows is None for col in columns) and (sign := _sign_of_a_plan(columns, blanks, present)):
        raise InputError(
            f"In {table.source}, {sign}, as with booklets or a choice of questions. "
            + Message("Use {1} if those items were not set, or {0} if they were.", *_BLANKS),
            {"They were not set": {"blank": "missing"}, "Blanks are wrong answers": {"blank": "wrong"}},
        )
    if count:
        notes.append(f"Blank answers count as wrong: there are {count:,} ({count / cells:.1%}).")
    if not present.all():
        notes.append(f"{people(int((~present).sum()))} answered nothing: no score is given, as for an absence.")
    return present


def _sign_of_a_plan(columns: Sequence[Column], blank_values: Sequence[Flags], present: Flags) -> str | None:
    """What suggests that the blanks of those who are `present` are items that they were not given."""
    blanks = np.array([blank[col.codes[present]] for col, blank in zip(columns, blank_values, strict=True)])
    items, persons = blanks.shape
    if not blanks.any():
        return None
    # Blanks after a person's last answer are a matter of time, not of design.
    skipped = blanks & ~np.minimum.accumulate(blanks[::-1])[::-1]
    often = skipped[skipped.sum(axis=1) >= max(5, persons / 10)][:200].astype(np.float32)
    together = often @ often.T
    either = together.diagonal() + together.diagonal()[:, None] - together
    per_person = np.bincount(blanks.sum(axis=0))
    if blanks.mean() > 0.25 and blanks.sum() > 4:
        return f"{blanks.mean():.0%} of the answers are blank"
    if (np.triu(together, 1) > 0.8 * either).any():
        return "some items are blank together, for the same people"
    if persons >= 10 and per_person[1:].max() >= 0.9 * persons and blanks.mean(axis=1).max() < 0.9:
        return f"nearly everyone left the same number of the {items} items blank"
    return None
