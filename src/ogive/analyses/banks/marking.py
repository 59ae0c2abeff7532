"""A bank marks answers as they were marked in its calibration: by its key, and by its rule for blanks."""

import os
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from ogive.analyses.banks import key_guards
from ogive.analyses.banks.contents import PRETEST, BankContents, ItemRecord
from ogive.analyses.banks.key_guards import ENOUGH_PEOPLE, WITHOUT_KEY, accepted, kinds
from ogive.arrays import Flags
from ogive.data.blanks import with_zeros
from ogive.data.column import number_label
from ogive.data.item import Item
from ogive.data.keys import KeyOfBank
from ogive.data.marking import BLANK, canonical
from ogive.data.partitions import Partitions
from ogive.data.responses import Responses, read
from ogive.errors import Choices, InputError
from ogive.latent.grid.quadrature import Grid
from ogive.messages import Message
from ogive.wording import listing

_TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_DECISIVE = 7.0  # in log-likelihood: odds of about 1,000 to 1
_MOST_STRAYS = 0.02  # of the cells of a sheet of scores
_MOST_PEOPLE = 500  # on whom the two readings are compared
_GRID = Grid.spaced(5.0, 0.25)


def read_for(bank: BankContents, source: object, **options: Any) -> tuple[Responses, dict[str, Any]]:
    """A file or a table, marked by the bank's key if it holds raw answers; and the options that read it so."""

    def reading(**more: Any) -> Responses:
        return (read if isinstance(source, str | os.PathLike) else Responses)(source, **options | more)  # type: ignore[arg-type]

    if bank.key is None or options.get("key") is not None:
        return reading(), options
    keyed: dict[str, Any] = {"key": KeyOfBank(bank.key, bank.curves.names)}
    if options.get("blank") is None and all(bank.record(name).blank == "missing" for name in bank.key):
        keyed["blank"] = "missing"
    try:
        data = reading(**keyed)
    except InputError as refusal:
        with suppress(InputError):
            if (places := _keyed_in_bank(bank, data := reading())) and _may_be_scores(bank, data, places):
                return data, options
        raise refusal from None
    places = _keyed_in_bank(bank, data)
    return (reading(), options) if places and _may_be_scores(bank, data, places) else (data, options | keyed)


def partitions_for(bank: BankContents, data: object) -> object:
    """A cluster's files, with the bank's key if the first of them needs it."""
    data = Partitions(data) if isinstance(data, str | os.PathLike) else copy(data)
    if isinstance(data, Partitions) and bank.key:
        data.options = read_for(bank, data.paths[0], **data.options)[1]
    return data


def pretest_in(bank: BankContents, data: Responses) -> set[int]:
    """The indices of the data's items that are pretest items of the bank."""
    if all(record.status != PRETEST for record in bank.records.values()):
        return set()
    places = bank.curves.places_of(data.items, without_estimates=True)
    return {index for index, place in places.items() if _record(bank, place).status == PRETEST}


def with_pretest_items(bank: BankContents, data: Responses) -> Responses:
    """With the bank's pretest items uncounted, unless the data names its own."""
    pretest = pretest_in(bank, data)
    if not pretest or len(pretest) == len(data.columns) or not all(item.counted for item in data.columns):
        return data
    return data.with_columns([replace(item, counted=index not in pretest) for index, item in enumerate(data.columns)])


def marked(bank: BankContents, data: Responses, *, all_or_none: bool = False) -> Responses:
    """With the bank's items scored as the bank scores them.

    `all_or_none` refuses raw answers if the bank cannot mark all of the items.
    """
    data = _with_skipped_marks(bank, data)
    if not (places := _keyed_in_bank(bank, data)):
        return data
    items = list(data.columns)
    unmarked = {index: place for index, place in places.items() if items[index].key is None}
    keyed = [(items[index], place) for index, place in places.items() if index not in unmarked]
    key_guards.require_same_key(bank, keyed)
    key_guards.require_suited_answers(bank, keyed)
    if unmarked and _hold_answers(bank, data, unmarked):
        if all_or_none and len(places) < len(items):
            template = "These are answers, and not scores, and the bank has no key for some. Read them with {key}."
            raise InputError(Message(template))
        for index, item in zip(unmarked, _by_the_key(bank, data, unmarked), strict=True):
            item = replace(item, name=items[index].name, counted=items[index].counted, key=_key(bank, unmarked[index]))
            items[index] = item.weighted(data.weights)
    for index, place in places.items():  # a right answer earns what it did in the calibration
        model, item = bank.curves.models[place], items[index]
        right_or_wrong = set(item.points.tolist()) <= {0, item.points.max() if item.key else 1}
        if model.options is None and len(model.points) == 2 and right_or_wrong:
            items[index] = replace(item, points=np.where(item.points > 0, model.points.max(), model.points.min()))
    return data.with_columns(items)


def _with_skipped_marks(bank: BankContents, data: Responses) -> Responses:
    """Where the reader could not tell what blanks among marks mean, the bank can."""
    if not any(record.maximum for record in bank.records.values()):
        return data
    items, in_doubt = list(data.columns), any(decision.about == "blanks" for decision in data.decisions)
    for index, place in bank.curves.places_of(data.items).items():
        item = items[index]
        if not (_record(bank, place).maximum and item.counted) or item.blank == "missing" or item.key:
            continue
        if not item.size:
            template = (
                "Nobody has a mark on {!r}. Use {blank} if it was skipped, and so earns 0. If it was not set, or is "
                "not marked yet, leave it out with {not_items}."
            )
            choices: Choices = {"It was skipped": {"blank": "wrong"}, "It does not count": {"not_items": [item.name]}}
            raise InputError(Message(template, item.name, blank="wrong"), choices)
        if in_doubt:
            present = data.totals.present | (item.answers.filled(len(data), -1) >= 0)
            items[index] = with_zeros(item, present).weighted(data.weights)
    return data.with_columns(items) if in_doubt else data


def _keyed_in_bank(bank: BankContents, data: Responses) -> dict[int, int]:
    """For each of the data's items that has a key in the bank, its place there."""
    if bank.key is None:
        return {}
    places = bank.curves.places_of(data.items, without_estimates=True)
    return {index: place for index, place in places.items() if _key(bank, place) and data.columns[index].size}


def _key(bank: BankContents, place: int) -> str:
    return _record(bank, place).key or ""


def _record(bank: BankContents, place: int) -> ItemRecord:
    return bank.record(bank.curves.names[place])


def _may_be_scores(bank: BankContents, data: Responses, places: dict[int, int]) -> bool:
    """Whether nearly all that was given on these items is 0, 1 or their points. Booleans are, unless the key is."""
    cells = outside = zeros = 0.0
    for index, place in places.items():
        item, scores = data.columns[index], {"0", "1", *map(number_label, bank.curves.models[place].points.tolist())}
        scores |= set() if _key(bank, place).casefold() in _TRUTHS else _TRUTHS.keys()
        for option, count in zip(item.options, item.counts.tolist(), strict=True):
            cells += count * (option != BLANK)
            outside += count * (option != BLANK and canonical(option, in_order=False) not in scores)
            zeros += count * (option == "0")
    zero_is_an_option = any("0" in _key(bank, place).split("|") for place in places.values())
    return outside <= _MOST_STRAYS * cells or (outside < zeros and not zero_is_an_option)


def _right(key: str, item: Item) -> Flags:
    """Which options of an item that was read as numbers a key accepts. True and false are read as 1 and 0."""
    return accepted(key, item.options) | accepted(_TRUTHS.get(key.casefold(), key), item.options)


def _hold_answers(bank: BankContents, data: Responses, places: dict[int, int]) -> bool:
    """Whether these items, which were read as numbers or ratings, hold the options that people chose."""
    given, entries = [data.columns[index] for index in places], [_key(bank, place) for place in places.values()]
    if any(item.written and accepted(entry, item.options).any() for entry, item in zip(entries, given, strict=True)):
        return True
    keys = {_TRUTHS.get(key.casefold(), key) for entry in entries for key in entry.split("|")}
    if kinds(keys) != {"number"}:
        return False
    if not _may_be_scores(bank, data, places) or any(bank.curves.models[place].options for place in places.values()):
        return True
    values = set(np.concatenate([item.levels for item in given]).tolist())
    if keys == {"1"} and 0 in values:
        return False  # the two readings agree
    if len(values) == 1:  # full marks, or one option throughout
        evidence = 0.0
    elif not keys <= {"0", "1"}:
        evidence = -np.inf if 0 in values else np.inf if len(data) >= ENOUGH_PEOPLE else 0.0
    else:
        evidence = _evidence_for_answers(bank, data, places)
    if abs(evidence) < _DECISIVE:
        template = (
            "The items hold only {}, which may be answers or scores. If they are answers, read them with {key}, which "
            "is in bank.key. If they are scores, {}."
        )
        raise InputError(Message(template, listing(f"{value:g}" for value in sorted(values)), WITHOUT_KEY))
    return evidence > 0


def _evidence_for_answers(bank: BankContents, data: Responses, places: dict[int, int]) -> float:
    """The log-likelihood of the numbers once they are marked by the key, less that of the numbers as scores."""
    population, rows = bank.population, min(len(data), _MOST_PEOPLE)
    logs = bank.curves.items.log_probabilities(bank.curves.values, population.mean + population.sd * _GRID.nodes)
    sums = np.tile(_GRID.log_weights, (2, rows, 1))
    for index, place in places.items():
        if bank.curves.known[place]:
            item = data.columns[index]
            codes = item.answers.filled(len(data), -1)[:rows]
            for reading, right in zip(sums, (_right(_key(bank, place), item), item.points > 0), strict=True):
                reading[codes >= 0] += logs[place, right[codes[codes >= 0]].astype(int)]
    as_answers, as_scores = np.logaddexp.reduce(sums, axis=2).sum(axis=1)
    return float(as_answers - as_scores)


def _by_the_key(bank: BankContents, data: Responses, places: dict[int, int]) -> tuple[Item, ...]:
    """As if they had been read with it, so that a blank is wrong unless the user or the bank says otherwise."""
    cells, keys = np.full((len(data), len(places)), np.nan), []
    for column, (index, place) in zip(cells.T, places.items(), strict=True):
        item, key, nominal = data.columns[index], _key(bank, place), bank.curves.models[place].options is not None
        column[item.who] = (item.points if nominal else _right(key, item))[item.answers.codes]
        keys.append(key if nominal else "1")
    rules = {data.columns[index].blank or _record(bank, place).blank for index, place in places.items()}
    return Responses(cells, key=keys, blank="missing" if rules == {"missing"} else None, missing=[]).columns
