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

# Headings as `vocabulary.words` gives them, the likeliest first.
_ITEM = ("item", "item id", "itemid", "item name", "question", "question id")
_ITEM_OR_TASK = (*_ITEM, "variable", "task", "task id", "problem id")
_MARKS = ("resp", "score", "item score", "correct", "is correct", "earned", "points earned", "points")
_SCORES = (*_MARKS, "rating", "response", "value", "mark", "y")
_ANSWERS = ("answer", "response", "option", "choice", "resp raw")


def widened(
    table: Table, person: str | None, item: str | None, response: str | None, attempt: str | None, *, keyed: bool
) -> Table | None:
    """A long table as a wide one. None unless options or names say which columns hold people, items and answers."""
    if metrics := table.known.metrics:
        person, item, response = "model", "item", response or _only_metric(table, metrics)
    names = [vocabulary.words(col.name) for col in table.columns]
    items = table.index(item, Option("item")) if item is not None else _first(names, _ITEM_OR_TASK)
    if items is None or (item is None and (not table.named or table.columns[items].variety in (1, table.height))):
        return None
    table = _without_footer(table)
    if item is None:
        items = _question_id_column(table, names, items)
    if person is None:
        table, people = _with_person(table, items)
        names = [vocabulary.words(col.name) for col in table.columns]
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
        entries, named = (tuple(table.columns[index].take(firsts).text()) for index in (key, items))
        table = table.with_known(key=Key(entries, named)).noting(f"The key is in the column {table.names[key]!r}.")
    return _pivot(table, people, items, value, None if answers in (None, value) or keyed else answers)


def with_joined(table: Table, *names: str | None) -> Table:
    """Add a column for each name such as 'quiz+question', which joins those columns."""
    for name in (name for name in names if isinstance(name, str) and "+" in name and table.find(name) is None):
        parts = [table.required(part, Message("{id} or {item}")) for part in name.split("+")]
        table = table.with_column(joined(parts).renamed(name))
    return table


def _question_id_column(table: Table, names: list[str], items: int) -> int:
    """A column of questions' ids in place of `items`, if that only gives their places in a shuffled quiz."""
    places = table.columns[items].distinct()
    ids = (at for at, name in enumerate(names) if name in _ITEM_OR_TASK and name.endswith("id"))
    return next((at for at in ids if not table.columns[at].is_constant_by(*places)), items)


def _key_column(table: Table, items: int, names: list[str]) -> int | None:
    """Beside the answers, a column that is headed as a key and has one of them for each item."""
    if (answers := _first(names, _ANSWERS)) is None:
        return None
    given = set(table.columns[answers].labels[:1000])
    for index, column in enumerate(table.columns):
        plausible = vocabulary.is_key(column.name) and not given.isdisjoint(column.labels) and not column.empty.any()
        if plausible and column.is_constant_by(*table.columns[items].distinct()):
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
    """Drop rows at the foot that fill one cell, or that sum up the rest."""
    last = range(max(1, table.height - 3), table.height)
    rows = [row for row in last if sum(map(bool, table.row(row))) == 1]
    return without_totals(table.without_rows(rows, f"Skipped {counted(len(rows), 'footnote')}."))


def _pivot(table: Table, people: int, items: int, value: int, answers: int | None) -> Table:
    ids, labels, values = table.at([people, items, value])
    (person, firsts), (item, first_of_item) = ids.distinct(), labels.distinct()
    within_limit(table.source, len(first_of_item), "columns")
    order = np.argsort(cells := item * len(firsts) + person, kind="stable")
    if len(twice := np.flatnonzero(np.diff(cells[order]) == 0)):
        row = int(order[twice[0] + 1])
        raise InputError(
            f"{table.place(row, labels)}: {ids.label_at(row)!r} has a second answer to {labels.label_at(row)!r}. "
            + Message('Choose which counts with {attempt}, or join columns in {id} or {item}, as in "student+wave".'),
            _choices_for_repeats(table, people, items, value, cells),
        )
    parts = np.split(order, np.flatnonzero(np.diff(item[order])) + 1)
    parts = [rows for rows in parts if labels.label_at(int(rows[0])) or values.take(rows).variety]

    def columns_of(source: int) -> list[Column]:
        return [
            replace(
                table.columns[source].take(rows),
                name=labels.label_at(int(rows[0])),
                rows=None if len(rows) == len(firsts) else person[rows],
                lines=rows + 1 if table.lines is None else table.lines[rows],
            )
            for rows in parts
        ]

    others = [col for index, col in enumerate(table.columns) if index not in (items, value, answers)]
    others = [col for col in others if col.name not in table.known.metrics]
    steady = [col for col in others if col.is_constant_by(person, firsts)]
    wide = replace(table, columns=tuple(col.take(firsts) for col in steady), named=True, lines=None, above=())
    roles = f"people in {ids.name!r}, items in {labels.name!r} and answers in {values.name!r}"
    wide = wide.read_as(f"a row for each answer: {roles}")
    if varying := [col.name for col in others if col not in steady]:
        wide = wide.noting(f"Not used, as they vary within a person: {listing(varying)}.")
    wide = wide.with_items(columns_of(value), [], [] if answers is None else columns_of(answers))
    return wide.with_known(id=ids.name, texts=table.known.texts or _wordings(table, item, first_of_item, items))


def _choices_for_repeats(table: Table, people: int, items: int, value: int, cells: Integers) -> Choices:
    """For repeated pairs of a person and an item: another column that tells the rows apart, or one row of each."""
    choices: Choices = {}
    person, item = table.columns[people].name, table.columns[items].name
    for index, column in enumerate(table.columns[:40]):
        few = index not in (people, items, value) and 1 < column.variety <= table.height / 2 and column.name
        if few and len(np.unique(cells * len(column.counts) + column.codes)) == table.height:
            choices[f"Each {column.name} has its own items"] = {"id": person, "item": f"{column.name}+{item}"}
            choices[f"Each {column.name} has its own people"] = {"id": f"{person}+{column.name}", "item": item}
    if attempt_column(table) is None:
        choices |= {f"Use the {which} that is listed": {"attempt": which} for which in ("first", "last")}
    return choices


def _wordings(table: Table, item: Integers, firsts: Integers, items: int) -> dict[str, str]:
    column = table.column("question text", "question_text", "item text", "item_text", "text", "question")
    if column is None or column is table.columns[items] or not column.is_constant_by(item, firsts):
        return {}
    return dict(zip(table.columns[items].take(firsts).text(), column.take(firsts).text(), strict=True))


def _scores(table: Table, names: list[str], people: int | None, items: int) -> int | None:
    """The column of scores. One that is constant for each item, or each person, is a maximum, a key or a total."""
    named = [names.index(name) for name in dict.fromkeys((*_SCORES, *_ANSWERS)) if name in names]
    others = [index for index in range(len(names)) if index not in (items, people) and names[index]]
    if len(others) == 1 or people is None or not named:
        return others[0] if len(others) == 1 else None
    owners = [table.columns[index].distinct() for index in (people, items)]

    def varies(index: int) -> bool:
        return not any(table.columns[index].is_constant_by(*owner) for owner in owners)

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
    """Find the people: a column named like an id that repeats, as row numbers do not; or else the parts of a name."""
    repeating = [(at, col) for at, col in enumerate(table.columns) if at != items and col.variety < table.height]
    if ids := [at for at, col in repeating if col.name.lower() not in ("", *_ANSWERS) and vocabulary.is_id(col.name)]:
        return table, ids[0]
    names = [at for at, col in repeating if vocabulary.is_personal_name(col.name)]
    if len(names) > 1 and (whole := joined(table.at(names))).variety > table.columns[names[0]].variety:
        return table.with_column(whole), len(table.columns)
    return table, next(iter(names), None)


def _first(names: list[str], wanted: tuple[str, ...]) -> int | None:
    return next((names.index(name) for name in wanted if name in names), None)
