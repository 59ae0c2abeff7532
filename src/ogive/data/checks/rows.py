"""Is each row one person?"""

import re
from collections.abc import Sequence

from ogive.data import vocabulary
from ogive.data.checks.reading import Reading
from ogive.data.layouts.crossing import crossings
from ogive.data.options import Options
from ogive.data.table import Table
from ogive.data.versions import occasion_column, version_column
from ogive.errors import Choices, InputError
from ogive.messages import Message, Option
from ogive.wording import counted, listing

_SURELY_A_PERSON = re.compile(
    r"\S+@\S+|(student|person|respondent|subject|candidate|examinee|participant|user|pupil|learner|player|model)\W*_?\d+"
    r"|(.*[^a-z])?(gpt|llama|claude|gemini|gemma|qwen|mistral|mixtral|deepseek|falcon|pythia|instruct|(?<=[-_])\d+b)([^a-z].*)?",
    re.IGNORECASE,
)
_PERHAPS_A_PERSON = re.compile(
    r"\d{4,}|(?i:[sp]|stu|id)\W?_?(0\d|\d{3})\d*|[^\W\d_a-z][^\W\d_]+,? [^\W\d_a-z][^\W\d_]*\.?"
)
_WIDE = {"Each row is a person": {"layout": "wide"}}


def are_answers(table: Table, options: Options) -> None:
    """Ask whether the table is a long one, if its people repeat in blocks."""
    readings = crossings(table, options.id, options.item, options.response)
    if not readings:
        return
    choices: Choices = {
        f"People in {person}, items in {item}, answers in {response}": {
            "id": person,
            "item": item,
            "response": response,
        }
        for person, item, response, _ in readings
    }
    raise InputError(
        f"{table.source} seems to be a long table, with a row for each answer: its columns {readings[0].id!r} and "
        f"{readings[0].item!r} repeat, as people and items would. Name its columns with "
        + Message("{id}, {item} and {response}, or use {layout} if each row is a person.", layout="wide"),
        choices if readings[0].by_name else choices | _WIDE,
    )


def are_items(table: Table) -> None:
    """Ask whether the table is transposed, if its headings are more like people than its first column is."""
    first, *others = table.columns
    if len(others) < 2 or table.height < 2:
        return
    headed = vocabulary.is_no_item(first.name) or vocabulary.names_questions(first.name) or not first.name
    labelled = first.variety >= 0.9 * table.height and (not first.numeric or headed or table.height > 12)
    across = _like_people([col.name for col in (others if labelled else table.columns)[:200]])
    down = _like_people(first.labels[:200]) if labelled else 0
    if labelled and vocabulary.names_questions(first.name):
        down -= 2
    elif not labelled:
        down += 1
    elif vocabulary.is_identifying(first.name) and vocabulary.words(first.name) not in ("", "no", "nr"):
        down += 1 + (vocabulary.is_personal_name(first.name) and others[0].name.isdecimal())  # those are no names
    down -= labelled and sum(bool(re.fullmatch(r"\D{2,}0?1", label)) for label in first.labels[:200]) > 1  # anx1, dep1
    down += any(vocabulary.is_no_item(col.name) and not vocabulary.is_total(col.name) for col in others[:200])
    # Most tests have more people than items. That alone settles nothing, as benchmarks do not.
    if across > down or (across == down and len(others) > table.height and table.named):
        raise InputError(
            f"{table.source} seems to have a row for each item, and a column for each person "
            f"({listing((col.name for col in others), 3)}). "
            + Message("Use {} if so, or {} if not.", Option("layout", "transposed"), Option("layout", "wide")),
            {"Each row is an item": {"layout": "transposed"}} | _WIDE,
        )


def _like_people(labels: Sequence[str]) -> int:
    """From 2, where most are surely people, to -2, where most are surely questions."""

    def most(count: int) -> bool:
        return 2 * count > len(labels)

    if most(sum(bool(_SURELY_A_PERSON.fullmatch(label)) for label in labels)):
        return 2
    if most(sum(map(vocabulary.is_question, labels))):
        return -2
    return int(most(sum(bool(_PERHAPS_A_PERSON.fullmatch(label)) for label in labels)))


def header_is_a_person(reading: Reading) -> None:
    """Ask whether the header is a person, if the items' names repeat and are answers that other people gave."""
    table, columns = reading.table, reading.columns[:200]
    if table.is_sure("header") or not table.named or table.path is None or reading.said.items is not None:
        return
    names = [col.name.partition(" #")[0].casefold() for col in columns]
    given = {label.casefold() for col in columns for label in col.labels[:100]}
    if len(set(names)) < len(names) and sum(name in given for name in names) >= 0.8 * len(names):
        raise InputError(
            f"The first row of {table.source} looks like a person's answers ({listing(names)}), and not like names. "
            + Message("Say which it is with {header}."),
            {"It is a person": {"header": False}, "It holds the columns' names": {"header": True}},
        )


def people_repeat(reading: Reading) -> None:
    """Ask which rows count, if an id is on several. Two people may share a name, but hardly an id."""
    table, options = reading.table, reading.options
    if reading.roles.id is None or options.attempt is not None or options.frequencies is not None:
        return
    ids = table.columns[reading.roles.id]
    repeated = (ids.counts > 1) & ~ids.empty
    by_name = not ids.numeric and not vocabulary.is_id(ids.name) and "@" not in ids.labels[0]
    by_name = by_name and table.known.id is None and vocabulary.words(ids.name) not in ("username", "login")
    if not repeated.any() or ids.variety < 2 or (by_name and 2 * repeated.sum() < ids.variety):
        return
    choices: Choices = {
        "Use each person's first row": {"attempt": "first"},
        "Use each person's last row": {"attempt": "last"},
        "Count each row as a person": {"attempt": "all"},
    }
    apart, occasions = "", occasion_column(table)
    if occasions and 1 < occasions.variety <= 30 and version_column(table) is None:
        apart = f", which differ in {occasions.name!r}"
        choices |= {f"Only {occasions.name} {label}": {"version": label} for label in sorted(occasions.labels) if label}
    raise InputError(
        f"In {table.source}, the column {ids.name!r} has {counted(repeated.sum(), 'id')} on several rows{apart}, "
        f"such as {ids.label_at(ids.first_row(repeated))!r}. "
        + Message("Say which rows count with {attempt}, or name another column with {id}."),
        choices,
    )
