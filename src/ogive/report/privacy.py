"""What the report leaves out, so that it can be shared: text that only one or two people typed.

Such text may be a name or an excuse. It can be an answer, a group's label, or a value that the user had to quote in
order to read the file. A message holds such text as `Typed`, and shows it only if it is known to be public.
"""

import ast
import re
from collections.abc import Iterable, Sequence
from dataclasses import is_dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ogive.analyses.examination import Examination
from ogive.analyses.review.finding import is_letter_option
from ogive.data import vocabulary
from ogive.data.column import NO_VALUE
from ogive.data.item import Item
from ogive.data.marking import BLANK
from ogive.data.options import NO_OTHERS
from ogive.messages import rendered

WITHHELD = "(withheld)"
FEWEST_PEOPLE = 3
"""What so many people gave is nobody's own."""
_NUMBER = re.compile(r"[+-]?\d{1,4}([.,/]\d{1,4})?%?")  # a longer one may be an id or a telephone number
_PLAIN_WORDS = {*NO_VALUE, BLANK, NO_OTHERS, "true", "false", "yes", "no", "absent", "excused", "missing", "skipped"}
_ROW_LABELS = (vocabulary.is_summary_row, vocabulary.is_key, vocabulary.is_points)


class Privacy:
    """Decides what one report withholds. `script` is the code that repeats its analysis."""

    def __init__(self, tests: Sequence[Examination], script: str) -> None:
        self._tests, self._script, self._nodes = tests, script, list(ast.walk(ast.parse(script)))
        worded = [item for test in tests for item in test.data.columns if item.written]
        self._common = {option for item in worded for option in _given_by(item, FEWEST_PEOPLE)}
        self._common |= set(self._given_to("levels"))
        self._wordings = tests[0].data.texts
        self._new_keys = self._given_to("rekeyed")
        self._has_own_key = any(isinstance(node, ast.keyword) and node.arg == "key" for node in self._nodes)
        self._answers = {item.name: self._private_answers(item) for item in worded}
        groups = {name: size for test in tests if test.dif for name, size in test.dif.groups.rows()}
        named = {name for name, size in groups.items() if size >= FEWEST_PEOPLE or is_letter_option(name)}
        keys = {item.key for item in worded if item.key}
        self._private = set(groups).difference(named).union(*self._answers.values())
        self._private |= {item.key for item in worded if item.key and self.key(item) != item.key}
        self._public = self._common.union(named, keys, *(_given_by(item, 1) for item in worded)) - self._private

    def answers(self, item: str) -> set[str]:
        """Those that are withheld."""
        return self._answers.get(item, set())

    def key(self, item: Item) -> str | None:
        """Where a file gives marks beside answers, the key is whatever earned full marks, as it was typed."""
        accepted = [option for option, points in zip(item.options, item.points, strict=True) if points > 0]
        if not (private := self.answers(item.name)) or private.isdisjoint(accepted) or item.key is None:
            return item.key
        return "|".join([*(option for option in accepted if option not in private and option in item.key), WITHHELD])

    @property
    def script(self) -> str:
        """With an undefined name for each withheld value, so that it cannot run, and give other results, without it."""
        script, quoted = self._script, self._given_to("not_people", "missing", "zero", "rekeyed")
        for text in _strings(self._nodes):
            if text in self._private or (text in quoted and not self._may_show(text)):
                script = script.replace(repr(text), "WITHHELD")
        return script

    def redacted(self, part: Any) -> Any:
        """A block, or any part of one, with each of its messages as the plain text that the report may show."""
        if is_dataclass(part) and not isinstance(part, type):
            return replace(part, **{name: self.redacted(value) for name, value in vars(part).items()})
        if type(part) in (list, tuple):  # and not a `Typed`, which is a tuple too
            return list(map(self.redacted, part))
        return rendered(part, quote=lambda text: repr(text) if self._may_show(text) else WITHHELD)

    def _may_show(self, text: str) -> bool:
        """A key that accepts several answers may be shown if each of them may."""
        if text in self._private:
            return False
        if text in self._public or self._is_plain(text) or any(says(text) for says in _ROW_LABELS):
            return True
        return "|" in text and all(self._may_show(answer.strip()) for answer in text.split("|"))

    def _private_answers(self, item: Item) -> set[str]:
        wording = self._wordings.get(item.name, "")  # some exports list a question's options in it
        rare = set(_given_by(item, 1)) - self._common
        rare -= {text for text in rare if text in wording or self._is_plain(text)}
        if self._has_own_key and item.key not in self._new_keys:  # a new key may accept what somebody typed
            rare -= {item.key}
        return rare

    def _is_plain(self, text: str) -> bool:
        if is_letter_option(text) or text.casefold() in _PLAIN_WORDS:
            return True
        return bool(_NUMBER.fullmatch(text)) and self._roster.isdisjoint(_words([text]))

    @cached_property
    def _roster(self) -> set[str]:
        """The words in the file's names and ids."""
        data = self._tests[0].data
        columns = [*data.roster_columns, *([] if data.id_column is None else [data.id_column])]
        return _words(label for column in columns for label in column.labels)

    def _given_to(self, *names: str) -> list[str]:
        """The strings that the script passes to these options, or as a dict's values to these methods."""
        arguments = [node.value for node in self._nodes if isinstance(node, ast.keyword) and node.arg in names]
        for node in self._nodes:
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in names:
                arguments += [value for given in node.args if isinstance(given, ast.Dict) for value in given.values]
        return _strings(node for argument in arguments for node in ast.walk(argument))


def _strings(nodes: Iterable[ast.AST]) -> list[str]:
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def _given_by(item: Item, fewest: int) -> list[str]:
    """The options that at least so many people gave, whatever their sampling weights."""
    people = np.bincount(item.answers.codes, item.weights.frequencies, len(item.points))
    return [option for option, count in zip(item.options, people, strict=True) if count >= fewest and option != BLANK]


def _words(texts: Iterable[str]) -> set[str]:
    return set(re.findall(r"[^\W_]{3,}", " ".join(texts).casefold()))
