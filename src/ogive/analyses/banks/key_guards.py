"""Signs that answers and a bank's key do not belong together."""

import re
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from ogive.analyses.banks.contents import BankContents
from ogive.arrays import Flags
from ogive.data.item import Item
from ogive.data.marking import BLANK, accepted_answers, canonical
from ogive.errors import InputError
from ogive.wording import listing

WITHOUT_KEY = "use the bank's without_key() (--no-bank-key)"
ENOUGH_PEOPLE = 5  # for the absence of an answer to mean something
_ENOUGH_FOR_CHANCE = 20  # people, who will not all be guessing


def accepted(key: str, options: tuple[str, ...]) -> Flags:
    answers, in_order = accepted_answers(key, options)
    return np.array([canonical(option, in_order) in answers for option in options])


def kinds(answers: Iterable[str]) -> set[str]:
    """Which of the kinds "number", "letter" and "word" occur among these answers."""
    spelt = (canonical(answer, in_order=False) for answer in answers if answer != BLANK)
    return {"number" if re.fullmatch(r"-?[\d.]+", text) else "letter" if len(text) == 1 else "word" for text in spelt}


def require_same_key(bank: BankContents, pairs: Sequence[tuple[Item, int]]) -> None:
    """`pairs` is marked items, each with its place in the bank. A nominal item goes by its options alone."""
    clashes = []
    for item, place in pairs:
        record = bank.record(bank.curves.names[place])
        by_bank, by_data = accepted(record.key or "", item.options), item.points > 0
        # A file's marks show only some of the right answers, and may spell them in their own way.
        differing = by_bank & ~by_data if item.marked_by_file or record.marked_by_file else by_bank != by_data
        if differing.any() and bank.curves.models[place].options is None:
            clashes.append(f"{item.name} ({item.key} here, and {record.key} in the bank)")
    if clashes:
        raise InputError(
            f"The key differs from the bank's on {listing(clashes)}. Correct it, or leave it out and the bank marks "
            f"the answers. If the bank's key is wrong, calibrate again. If options were shuffled, {WITHOUT_KEY}."
        )


def require_suited_answers(bank: BankContents, pairs: Sequence[tuple[Item, int]]) -> None:
    """Answers that are written otherwise than the key, or to a form with shuffled options, would all score low."""
    if len(items := [item for item, _ in pairs if not item.marked_by_file]) < 3:
        return
    given = [list(compress(item.options, (item.counts > 0) & np.not_equal(item.options, BLANK))) for item in items]
    written = kinds(answer for options in given for answer in options)
    keys = kinds(answer for item in items for answer in (item.key or "").split("|"))
    unchosen = sum(item.size >= ENOUGH_PEOPLE and not item.counts[item.points > 0].any() for item in items)
    if 2 * unchosen > len(items) or (written and written.isdisjoint(keys)):
        raise InputError("On most items, nobody gave the answer of the bank's key. Check how the answers are written.")
    places = [place for item, place in pairs if item.size >= _ENOUGH_FOR_CHANCE and bank.curves.known[place]]
    if len(places) < 3 or (options := np.median(list(map(len, given)))) < 2:
        return
    curves, right = bank.curves.take(places), sum(item.counts[item.points > 0].sum() for item in items)
    answers = sum(item.counts[np.not_equal(item.options, BLANK)].sum() for item in items)
    expected = np.mean(curves.expected_scores(np.array([bank.population.mean])) / curves.points.max(axis=1))
    if right / answers < 1 / options + 0.05 < expected - 0.1:
        raise InputError(
            f"By the bank's key, {right / answers:.0%} of the answers are right, which is no better than guessing. If "
            f"options were shuffled, read with that form's key. Then, or if the key is right, {WITHOUT_KEY}."
        )
