"""A row for each answer. Each item becomes a column of only those who have it, so sparse data stays small."""

from dataclasses import replace

import numpy as np

from ogive.arrays import Integers
from ogive.data import vocabulary
from ogive.data.column import Column
from ogive.data.footers import without_totals
from ogive.data.layouts.attempts import attempt_column, joined, other_attempts
from ogive.data.limits import within_limit
from ogive.data.table import Key, Table
from ogive.errors import Choices, InputError
from ogive.messages import Message, Option
from ogive.wording import counted, listing

_ITEM = (
    "item",
    "item id",
    "itemid",
    "item name",
    "question",
    "question id",
    "variable",
    "task",
    "task id",
    "problem id",
)
_SCORES = (
    "resp",
    "score",
    "item score",
    "correct",
    "is correct",
    "earned",
    "points earned",
    "points",
    "rating",
    "response",
    "value",
    "mark",
    "y",
)
_ANSWERS = ("answer", "response", "option", "choice", "resp raw")


def widened(
    table: Table, person: str | None, item: str | None, response: str | None, attempt: str | None, *, keyed: bool
) -> Table | None:
    """None unless the options or the columns' names say which hold the people, the items and the answers."""
    if metrics := table.known.metrics:
        person, item, response = "model", "item", response or _only_metric(table, metrics)
    names = [vocabulary.words(column.name) for column in table.columns]
    items = table.index(item, Option("item")) if item is not None else _first(names, _ITEM)
    if items is None or (item is None and (not table.named or table.columns[items].variety in (1, table.height))):
        return None
    table = _without_footer(table)
    if item is None:
        items = _own_id(table, names, items)
    if person is None:
        table, people = _with_person(table, items)
        names = [vocabulary.words(column.name) for column in table.columns]
    else:
        people = table.index(person, Option("id"))
    names[items] = "\0"
    answers, key = _first(names, _ANSWERS), _key_column(table, items, names)
    if key is not None and response is None:
        keyed = keyed or names[key] != "correct"  # which may as well hold scores
    elif key is not None:
        keyed = keyed or table.find(response) == answers
    if response is not None:
        value: int | None = table.index(response, Option("response"))
    else:
        value = answers if keyed and answers is not None else _scores(table, names, people, items)
    if people is None or value is None or len({people, items, value}) < 3:
        return None
    if (nameless := table.columns[people].text() == "").any():
        raise InputError(
            f"{table.place(nameless.arg_max() or 0, table.columns[people])} is empty. Each answer needs its person."
        )
    if (numbers := attempt_column(table)) is not None:
        order, attempt = numbers.cells, attempt or "first"
        if attempt == "all":
            both = Column.of_text(table.columns[people].name, table.columns[people].text() + " #" + numbers.text())
            table = replace(table, columns=(*table.columns[:people], both, *table.columns[people + 1 :]))
        dropped = other_attempts(table.columns[people], order, attempt)
        note = Message("Only each person's {} attempt is used ({attempt} overrides).", attempt)
        table = table.without_rows(dropped, note)
    elif attempt in ("first", "last"):
        both = Column.of_text("", table.columns[people].text() + "\t" + table.columns[items].text())
        dropped = other_attempts(both, np.arange(table.height, dtype=float), attempt)
        table = table.without_rows(dropped, f"Of a person's answers to one item, only the {attempt} listed is used.")
    if key is not None and keyed and value == answers:
        firsts = table.columns[items].distinct()[1]
        entries, named = (tuple(table.columns[own].take(firsts).text()) for own in (key, items))
        table = table.understood(key=Key(entries, named)).noting(
            f"The key is in the column {table.columns[key].name!r}."
        )
    return _spread(table, people, items, value, None if answers in (None, value) or keyed else answers)


def with_joined(table: Table, *names: str | None) -> Table:
    """With a column for each name such as 'quiz+question', which joins those columns."""
    for name in (own for own in names if isinstance(own, str) and "+" in own and table.find(own) is None):
        parts = [table.columns[table.index(part, Message("{id} or {item}"))] for part in name.split("+")]
        table = replace(table, columns=(*table.columns, replace(joined(parts), name=name)))
    return table


def _own_id(table: Table, names: list[str], items: int) -> int:
    """Where questions were shuffled, their ids are not their places."""
    places = table.columns[items].distinct()
    ids = (at for at, name in enumerate(names) if name in _ITEM and name.endswith("id"))
    return next((at for at in ids if not table.columns[at].is_steady(*places)), items)


def _key_column(table: Table, items: int, names: list[str]) -> int | None:
    """Beside the answers, a column that is headed as a key and has one of them for each item."""
    if (answers := _first(names, _ANSWERS)) is None:
        return None
    given = set(table.columns[answers].labels[:1000])
    for index, column in enumerate(table.columns):
        plausible = vocabulary.is_key(column.name) and not given.isdisjoint(column.labels) and not column.empty.any()
        if plausible and column.is_steady(*table.columns[items].distinct()):
            scored = any(name in _SCORES and name not in _ANSWERS for at, name in enumerate(names) if at != index)
            return None if scored else index
    return None


def _only_metric(table: Table, metrics: tuple[str, ...]) -> str:
    if len(metrics) > 1:
        raise InputError(
            f"{table.source} scores its questions in several ways: {listing(metrics)}. "
            + Message("Choose one with {response}."),
            {f"Use {name}": {"response": name} for name in metrics},
        )
    return metrics[0]


def _without_footer(table: Table) -> Table:
    """Rows at the foot that fill one cell, or that sum up the rest."""
    last = range(max(1, table.height - 3), table.height)
    rows = [row for row in last if sum(map(bool, table.row(row))) == 1]
    return without_totals(table.without_rows(table.rows_where(rows), f"Skipped {counted(len(rows), 'footnote')}."))


def _spread(table: Table, people: int, items: int, value: int, answers: int | None) -> Table:
    (person, firsts), (item, first_of_item) = table.columns[people].distinct(), table.columns[items].distinct()
    within_limit(table.source, len(first_of_item), "columns")
    order = np.argsort(cells := item * len(firsts) + person, kind="stable")
    if len(twice := np.flatnonzero(np.diff(cells[order]) == 0)):
        row = int(order[twice[0] + 1])
        raise InputError(
            f"{table.place(row, table.columns[items])}: {table.columns[people].label_at(row)!r} has a second answer to "
            f"{table.columns[items].label_at(row)!r}. "
            + Message('Choose which counts with {attempt}, or join columns in {id} or {item}, as in "student+wave".'),
            _ways_apart(table, people, items, value, cells),
        )
    parts = np.split(order, np.flatnonzero(np.diff(item[order])) + 1)
    parts = [
        rows for rows in parts if table.columns[items].label_at(int(rows[0])) or table.columns[value].take(rows).variety
    ]

    def columns_of(source: int) -> list[Column]:
        return [
            replace(
                table.columns[source].take(rows),
                name=table.columns[items].label_at(int(rows[0])),
                rows=None if len(rows) == len(firsts) else person[rows],
                lines=rows + 1 if table.lines is None else table.lines[rows],
            )
            for rows in parts
        ]

    others = [column for index, column in enumerate(table.columns) if index not in (items, value, answers)]
    others = [column for column in others if column.name not in table.known.metrics]
    steady = [column.is_steady(person, firsts) for column in others]
    wide = Table(
        tuple(column.take(firsts) for column, own in zip(others, steady, strict=True) if own),
        True,
        table.path,
        table.encoding,
        notes=table.notes,
        known=table.known,
        decisions=table.decisions,
    )
    names = [table.columns[index].name for index in (people, items, value)]
    wide = wide.read_as("a row for each answer: people in {!r}, items in {!r} and answers in {!r}".format(*names))
    if not all(steady):
        wide = wide.noting(
            "Not used, as they vary within a person: "
            f"{listing(own.name for own, kept in zip(others, steady, strict=True) if not kept)}."
        )
    wide = wide.with_items(columns_of(value), [], [] if answers is None else columns_of(answers))
    return wide.understood(id=names[0], texts=table.known.texts or _wordings(table, item, first_of_item, items))


def _ways_apart(table: Table, people: int, items: int, value: int, cells: Integers) -> Choices:
    """For repeated pairs of a person and an item: another column that tells the rows apart, or one row of each."""
    choices: Choices = {}
    person, item = table.columns[people].name, table.columns[items].name
    for index, column in enumerate(table.columns[:40]):
        few = index not in (people, items, value) and 1 < column.variety <= table.height / 2 and column.name
        if few and len(np.unique(cells * len(column.counts) + column.codes)) == table.height:
            choices[f"Each {column.name} has its own items"] = {"id": person, "item": f"{column.name}+{item}"}
            choices[f"Each {column.name} has its own people"] = {"id": f"{person}+{column.name}", "item": item}
    if attempt_column(table) is None:
        choices |= {f"Use the {own} that is listed": {"attempt": own} for own in ("first", "last")}
    return choices


def _wordings(table: Table, item: Integers, firsts: Integers, items: int) -> dict[str, str]:
    column = table.column("question text", "question_text", "item text", "item_text", "text", "question")
    if column is None or column is table.columns[items] or not column.is_steady(item, firsts):
        return {}
    return dict(zip(table.columns[items].take(firsts).text(), column.take(firsts).text(), strict=True))


def _scores(table: Table, names: list[str], people: int | None, items: int) -> int | None:
    """A column that is the same for all of an item's rows, or all of a person's, is a maximum, a key or a total."""
    named = [names.index(name) for name in dict.fromkeys((*_SCORES, *_ANSWERS)) if name in names]
    others = [index for index in range(len(names)) if index not in (items, people) and names[index]]
    if len(others) == 1 or people is None or not named:
        return others[0] if len(others) == 1 else None
    owners = [table.columns[index].distinct() for index in (people, items)]

    def varies(index: int) -> bool:
        return not any(table.columns[index].is_steady(*own) for own in owners)

    best = next(filter(varies, named), None)
    if best is not None and names[best] not in _ANSWERS:
        return best
    # A response may be the option that was chosen, with its score or its key under some other name.
    rivals = (at for at in others if at != best and table.columns[at].numeric and table.columns[at].variety <= 12)
    rivals = (at for at in rivals if not vocabulary.is_no_item(names[at]) and not vocabulary.is_by_product(names[at]))
    if any(map(varies, rivals)) or (best is not None and len(named) > 1):
        return None
    return named[0] if best is None and len(named) == 1 else best


def _with_person(table: Table, items: int) -> tuple[Table, int | None]:
    """A column that is named like an id, and repeats: a row number does not. Or else all the parts of a name."""
    repeating = [(at, own) for at, own in enumerate(table.columns) if at != items and own.variety < table.height]
    if ids := [at for at, own in repeating if own.name.lower() not in ("", *_ANSWERS) and vocabulary.is_id(own.name)]:
        return table, ids[0]
    names = [at for at, own in repeating if vocabulary.is_personal_name(own.name)]
    if (
        len(names) > 1
        and (whole := joined([table.columns[at] for at in names])).variety > table.columns[names[0]].variety
    ):
        return replace(table, columns=(*table.columns, whole)), len(table.columns)
    return table, next(iter(names), None)


def _first(names: list[str], wanted: tuple[str, ...]) -> int | None:
    return next((names.index(name) for name in wanted if name in names), None)
