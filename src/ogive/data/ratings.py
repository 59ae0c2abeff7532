"""Ratings in words, as numbers."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from ogive.data.column import NO_VALUE, Column, number_label
from ogive.data.table import Table
from ogive.errors import InputError
from ogive.messages import Message
from ogive.wording import listing

Levels = Iterable[str] | Mapping[str, float]

_MIDDLE = (
    "neutral|undecided|neither|neither {1} nor {0}|neither {0} nor {1}|neither {1} or {0}|neither {1} nor {0} neutral"
)
_DEGREES = "not at all {0}|not {0} at all, slightly {0}, moderately {0}|somewhat {0}, very {0}, extremely {0}"
_TWO_SIDED = (
    ("disagree", "agree", "strongly|completely|totally"),
    *(
        (f"{prefix}{word}", word, "very|extremely|completely")
        for prefix, word in (
            ("dis", "satisfied"),
            ("un", "satisfied"),
            ("un", "likely"),
            ("un", "important"),
            ("in", "accurate"),
        )
    ),
    ("difficult", "easy", "very|extremely"),
)
_ONE_SIDED = (
    "no, maybe|perhaps, yes",
    "never, sometimes, always",
    "never, sometimes, often",
    "never, rarely|seldom, sometimes|occasionally, often|frequently",
    "never, sometimes, often|usually, always|almost always",
    "never, rarely|seldom, sometimes|occasionally, often|frequently|usually, always|very often|almost always",
    "never, rarely|seldom, sometimes|occasionally, very often, always",
    "never, almost never, sometimes, fairly often, very often",
    "almost never, sometimes, often, almost always",
    "not at all, several days, more than half the days, nearly every day",
    "none of the time, a little of the time, some of the time, most of the time, all of the time",
    "not at all, a little|a little bit|slightly, somewhat|moderately, quite a bit|very, very much|extremely",
    "none, mild, moderate, severe",
    "none, mild, moderate, severe, very severe|extreme",
    "poor, fair, good, excellent",
    "poor, fair, good, very good, excellent",
    "very poor, poor, fair|average, good, very good|excellent",
)
_RIGHT_OR_WRONG = {"no": 0, "yes": 1, "incorrect": 0, "wrong": 0, "correct": 1, "right": 1, "fail": 0, "pass": 1}
_NO_RATING = re.compile(
    r"(i )?(don t|do not) know|prefer not to (say|answer)|not applicable|no answer|refused|does not apply|.+ n a"
)
_NUMBERED = re.compile(r"(\d{1,2})\s*[-=:.)(\u2013]?\s*[^\W\d].{2,}")
_CODED = re.compile(r"AO?(\d{1,2})", re.IGNORECASE)  # LimeSurvey's own codes, in the order of the scale
_MOST_WORDS = 30


def as_ratings(table: Table, levels: Levels | None, chosen: Collection[int]) -> Table:
    """Turn columns of words from `levels`, or from a usual scale, into numbers. The words stay as their meanings."""
    worded = {index: col for index, col in enumerate(table.columns) if col.words.any() and col.variety <= _MOST_WORDS}
    said = {index: {_plain(label) for label in col.labels if not _is_no_rating(label)} for index, col in worded.items()}
    scales, notes = ({} if levels is None else _user_scales(levels, said)), []
    left = {index: words for index, words in said.items() if index not in scales and words}
    usual = _usual_scales({word for words in left.values() for word in words})
    while left:
        # Items are pooled, so that one on which nobody gave some rating is numbered like the others.
        sets = left.values()
        usable = [
            scale for scale in usual if scale is _RIGHT_OR_WRONG or not any(_merges(words, scale) for words in sets)
        ]
        scale = max(usable, key=lambda scale: sum(len(words & scale.keys()) for words in sets if _mostly(words, scale)))
        fitting = [index for index, words in left.items() if _mostly(words, scale)]
        if not fitting:
            break
        enough = len(fitting) > 1 and (scale is not _RIGHT_OR_WRONG or 2 * len(fitting) >= len(table.columns) - 3)
        scales |= {index: scale for index in fitting if enough or index in chosen}
        left = {index: words for index, words in left.items() if index not in fitting}
    columns = list(table.columns)
    for index, column in worded.items():
        form = _CODED if table.known.survey and _CODED.fullmatch(max(column.labels)) else _NUMBERED
        numbered = {_plain(label): float(match[1]) for label in column.labels if (match := form.fullmatch(label))}
        all_numbered = said[index] and all(word in numbered or word.isdecimal() for word in said[index])
        if index in scales or (all_numbered and len(set(numbered.values())) == len(numbered)):
            columns[index] = _as_numbers(column, scales.get(index, numbered))
    for scale in {id(used): used for used in scales.values()}.values():
        used = (columns[index].meanings for index, given in scales.items() if given is scale)
        pairs = sorted({(number, _plain(word)) for meanings in used for number, word in meanings.items()})
        ratings = (f"{word} = {number_label(number)}" for number, word in pairs)
        notes.append(f"Words were read as ratings: {listing(ratings, 12)}.")
    if unrated := {label for index in scales for label in worded[index].labels if _NO_RATING.fullmatch(_plain(label))}:
        # Anything may stand before "N/A", even a name, and the report prints this note.
        said_as = {"... N/A" if _plain(label).endswith(" n a") else label for label in unrated}
        notes.append(f"These answers have no score: {listing(sorted(said_as))}.")
    return replace(table, columns=tuple(columns), notes=(*table.notes, *notes))


def _usual_scales(said: set[str]) -> list[Mapping[str, float]]:
    """The known rating scales, shortest first. Some are built on a word that was `said`, as in 'slightly useful'."""
    steps = [[step.split("|") for step in scale.split(", ")] for scale in _ONE_SIDED]
    graded = {match[1] for words in said if (match := re.fullmatch(r"(?:very|somewhat|slightly) (\w+)", words))}
    negated = filter(None, (re.fullmatch(r"(?:un|dis)(\w+)", word) for word in sorted(graded)))
    opposed = [(match[0], match[1]) for match in negated if match[1] in graded]
    for word in sorted(graded):
        steps.append([[form.format(word) for form in step.split("|")] for step in _DEGREES.split(", ")])
    for low, high, strongly in (*_TWO_SIDED, *((*pair, "very|extremely") for pair in opposed)):
        middle = _MIDDLE.format(low, high).split("|")
        ends, slight, plain = strongly.split("|"), ["somewhat", "slightly", "mildly"], ["", "moderately", "mostly"]
        for degrees in ([plain], [ends, plain], [ends, slight], [ends, plain, slight]):
            below, above = (
                [[f"{degree} {word}".strip() for degree in step] for step in degrees] for word in (low, high)
            )
            steps += [[*below, *above[::-1]], [*below, middle, *above[::-1]]]
    scales: list[Mapping[str, float]] = [
        {word: number for number, words in enumerate(levels, 1) for word in words} for levels in sorted(steps, key=len)
    ]
    return [_RIGHT_OR_WRONG, *scales]


def _user_scales(levels: Levels, said: dict[int, set[str]]) -> dict[int, Mapping[str, float]]:
    if isinstance(levels, Mapping):
        pairs = list(levels.items())
    elif isinstance(levels, Iterable):
        pairs = [(word, number) for number, word in enumerate(levels, 1)]
    else:
        pairs = []
    scale = {
        _plain(str(word)): number for word, number in pairs if isinstance(number, int | float) and np.isfinite(number)
    }
    if isinstance(levels, str) or len(scale) != len(pairs) or len(scale) < 2:
        raise InputError(
            Message('{levels} takes different words from lowest to highest, or a dict such as {{"no": 0, "yes": 1}}.')
        )
    if not (scales := {index: scale for index, words in said.items() if _mostly(words, scale)}):
        raise InputError(Message("No column holds the words in {levels} ({}).", listing(word for word, _ in pairs)))
    return dict(scales)


def _merges(words: set[str], scale: Mapping[str, float]) -> bool:
    """Whether a scale would give two of an item's words one number. On one item, they are two ratings."""
    return len({scale[word] for word in words & scale.keys()}) < len(words & scale.keys())


def _mostly(words: set[str], scale: Mapping[str, float]) -> bool:
    """Whether most of the words are on the scale. A stray one does not lose the column, and is reported later."""
    return 2 * len(words & scale.keys()) > len(words)


def _as_numbers(column: Column, scale: Mapping[str, float]) -> Column:
    numbers = [scale.get(_plain(label)) for label in column.labels]
    labels = [
        number_label(number) if number is not None else "" if _is_no_rating(label) else label
        for label, number in zip(column.labels, numbers, strict=True)
    ]
    meanings = {
        float(number): label for label, number in zip(column.labels, numbers, strict=True) if number is not None
    }
    return replace(column.relabelled(labels), meanings=meanings)


def _is_no_rating(label: str) -> bool:
    return (label.casefold() in NO_VALUE and label.casefold() != "none") or bool(_NO_RATING.fullmatch(_plain(label)))


def _plain(label: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|[+-]+$", label.casefold())) or label
