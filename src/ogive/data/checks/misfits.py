"""Is each item an item, and not an id, a time, a weight or a fact about the person?"""

import re
from collections import Counter

import numpy as np

from ogive.data import vocabulary
from ogive.data.checks.item_question import which_are_items
from ogive.data.checks.reading import Reading, Relation, standardised
from ogive.data.profiles import FEW, Profile, Scale
from ogive.errors import InputError
from ogive.messages import Message
from ogive.wording import listing

_FEWEST_PEOPLE = 8


def doubted_by_the_layout(reading: Reading) -> None:
    doubts = reading.table.known.doubtful
    open_ = reading.unconfirmed if reading.said.items is None else []
    if columns := [reading.columns[number] for number in open_ if reading.columns[number].name in doubts]:
        raise which_are_items(reading, columns, doubts[columns[0].name])


def keyed_marks(reading: Reading) -> None:
    """In a row of key letters, a number may be an essay's maximum, or a formula that was filled across."""
    entries = reading.roles.entries
    if entries is None or reading.table.is_sure("key") or reading.table.known.items is not None:
        return
    key = {col.name: entry for col, entry in zip(reading.columns, entries, strict=True) if entry}
    lettered = sum(not col.numeric for col in reading.columns if col.name in key)
    pairs = zip(reading.columns, reading.roles.items, strict=True)
    helpers = [col for col, at in pairs if col.name in key and col.ends == (0, 1) and at not in reading.said.also_items]
    if helpers and lettered > 2 and reading.said.items is None:
        raise which_are_items(
            reading, helpers, "may be a helper's columns of 0 and 1, though the key's row has a cell there"
        )
    numbers = {name: float(entry) for name, entry in key.items() if re.fullmatch(r"\d+(\.\d+)?", entry)}
    marks = [col for col in reading.columns if col.name in numbers and col.numeric and col.variety > 2]
    marks = [col for col in marks if 2 * len(numbers) < len(key) or vocabulary.is_marked_by_hand(col.name)]
    if maxima := {col.name: numbers[col.name] for col in marks if 0 <= col.ends[0] <= col.ends[1] <= numbers[col.name]}:
        rest = {name: entry for name, entry in key.items() if name not in maxima}
        raise InputError(
            f"In {reading.table.source}, the key has a number for {listing(maxima)} that nobody exceeds. "
            + Message("If that is the maximum of its marks, leave it out of {key} and give it with {points}."),
            {"It is the maximum": {"key": rest, "points": maxima}, "It is the right answer": {"key": key}},
        )


def unlike_the_rest(reading: Reading) -> None:
    """Values that are off the scale of the main block of items, or that have nothing to do with the others."""
    if reading.table.is_sure("items"):
        return
    empty = [reading.columns[number] for number in reading.unconfirmed if not reading.profiles[number].values]
    if empty := [col for col in empty if reading.table.named and vocabulary.is_machine_made(col.name)]:
        raise which_are_items(reading, empty, "may be empty because nobody answered, or may be no item", one_run=True)
    if reading.items_are_settled:
        return
    filled = [number for number, profile in enumerate(reading.profiles) if profile.values]
    blocks = _blocks(reading, filled)
    scores = [block for block in blocks.values() if not vocabulary.is_by_product(reading.columns[block[0]].name)]
    largest = max(
        scores, key=lambda block: (len(block), sum(reading.profiles[number].discrete for number in block)), default=[]
    )
    main = largest if len(largest) >= max(3, len(filled) / 4) else filled
    yardstick, open_ = _MainBlock(reading, main), set(reading.unconfirmed)
    for block in (
        block for block in blocks.values() if len(block) > 2 and block is not main and open_.issuperset(block)
    ):
        if yardstick.doubts_block(block):
            sign = f"run from {_span(reading, block)}, and are unlike {_named(reading, main)}"
            raise which_are_items(reading, [reading.columns[number] for number in block], sign, one_run=True)
        open_.difference_update(block if not yardstick.on_scale(block) else ())
    if odd := [number for number in filled if number in open_ and yardstick.doubts(number)]:
        rest = [number for number in main if number not in odd] or main
        sign = f"{'is' if len(odd) == 1 else 'are'} unlike {_named(reading, rest)}"
        raise which_are_items(reading, [reading.columns[number] for number in odd], sign)


class _MainBlock:
    """The scale and the names of the `main` items, against which other items are judged. Items go by their numbers."""

    def __init__(self, reading: Reading, main: list[int]) -> None:
        self.reading, self.main = reading, main
        profiles = [reading.profiles[number] for number in main]
        self.scale = Scale(0, 1) if reading.keyed else Scale.shared_by(profiles)
        self.typical_high = float(np.median([max(-profile.low, profile.high) for profile in profiles] or [0]))
        self.discrete = 2 * sum(profile.discrete for profile in profiles) > len(profiles)
        blocks = _blocks(reading, list(range(len(reading.items))))
        self.in_grids = {
            number for name, block in blocks.items() if len(block) > 2 and name != "q#" for number in block
        }
        first = reading.columns[:100]
        self.worded = sum(vocabulary.is_question(col.name) for col in first) >= 0.8 * len(first)
        self.patterns = Counter(vocabulary.pattern(col.name) for col in reading.columns)

    def on_scale(self, block: list[int]) -> bool:
        profiles = [self.reading.profiles[number] for number in block]
        if self.scale is None:
            high = float(np.median([profile.high for profile in profiles]))
            return self.typical_high / 3 <= high <= 3 * self.typical_high and not any(map(self._is_wild, profiles))
        return 2 * sum(not self.scale.holds(profile) for profile in profiles) < len(block)

    def doubts_block(self, block: list[int]) -> bool:
        """Whether to doubt a block. It may have a higher maximum; but one as long as the main one may be times."""
        reading, name = self.reading, self.reading.columns[block[0]].name
        profiles = [reading.profiles[number] for number in block]
        sums = np.nansum([reading.scores(reading.items[number]) for number in block], axis=0)
        if self.on_scale(block) and not (self.scale is None and vocabulary.is_by_product(name)):
            # Q1_order beside Q1_answer may have the same values, and still be no rating.
            about = vocabulary.stem(name) == vocabulary.stem(reading.columns[self.main[0]].name)
            suffixed = about and vocabulary.pattern(name) != vocabulary.pattern(reading.columns[self.main[0]].name)
            return suffixed and len(block) == len(self.main) and not reading.relation(sums, block).related
        if vocabulary.is_marked_by_hand(name) and all(profile.like_marks for profile in profiles):
            return False
        own_maxima = self.scale is None or len({profile.high for profile in profiles}) > 1
        if own_maxima and all(
            profile.like_marks and profile.low == 0 and profile.high <= 2 * FEW for profile in profiles
        ):
            return not (reading.can_show_sums and reading.relation(sums, block).related)
        twin = len(block) == len(self.main)
        if twin or vocabulary.is_by_product(name) or not all(profile.like_marks for profile in profiles):
            return True
        if not (self.scale and self.scale.is_rating) and vocabulary.is_question(name):
            return reading.table.known.survey
        lowest = min(reading.profiles[number].low for number in self.main)
        alike = min(profile.low for profile in profiles) == lowest and all(profile.discrete for profile in profiles)
        return not (reading.can_show_sums and alike and reading.relation(sums, block).related)

    def doubts(self, number: int) -> bool:
        reading, scale = self.reading, self.scale
        profile, name = reading.profiles[number], reading.columns[number].name
        if self._is_wild(profile):
            return True
        if profile.size < _FEWEST_PEOPLE or vocabulary.is_marked_by_hand(name) or reading.table.maximum(name):
            return False
        numbered = self.patterns[pattern := vocabulary.pattern(name)] > 1 and pattern is not None
        vouched = numbered and reading.table.named and not vocabulary.is_machine_made(name)
        if scale is not None and not scale.holds(profile):
            return self._doubts_off_the_scale(number, scale, vouched=vouched)
        lone = reading.table.known.survey and len(profile.values) > 1 and number not in self.in_grids
        if lone and (not self._relation(number).related if self.in_grids else self._stands_alone(number)):
            return True
        if numbered and (vouched or scale is not None):
            return False
        if len(profile.values) == 1:  # everybody may get a question right, but hardly gives the same rating
            at_an_end = number in (0, len(reading.items) - 1)
            return at_an_end and profile.size >= (10 if scale and scale.is_rating else 100)
        ratio = profile.high / max(self.typical_high, 1)
        large = ratio > 5 and not (self.reading.can_show_sums and self._relation(number).related)
        if scale is None and ((large or not profile.like_marks) if self.discrete else ratio < 1 / 8):
            return True
        if self.worded and not vocabulary.is_question(name) and number in (0, len(reading.items) - 1):
            return not self._relation(number).related
        return (scale is None or number in (0, len(reading.items) - 1)) and self._stands_alone(number)

    def _doubts_off_the_scale(self, number: int, scale: Scale, *, vouched: bool) -> bool:
        """An item is `vouched` for by being numbered like others. Surveys number questions on age and sex too."""
        profile, relation = self.reading.profiles[number], self._relation(number)
        name = self.reading.columns[number].name
        usual = 2 * self.patterns[vocabulary.pattern(name)] >= len(self.reading.items)
        vouched = vouched and (usual or vocabulary.is_question(name))  # 'Part 1' may be a subtotal
        if vouched and not scale.is_rating and not self.reading.table.known.survey:
            return not profile.like_marks  # each question may have its own maximum
        halves = len(profile.values) == 2 and min(profile.counts) >= 0.3 * profile.size
        if vouched and profile.whole and scale.low <= profile.low and profile.high <= scale.high + 1:
            return relation.unrelated or (halves and not relation.related)  # or else it is only skewed
        if vouched and profile.like_marks and profile.size < 25 and not self.reading.table.known.survey:
            return relation.above_zero < 1.5  # in a small class nobody may have scored 0, so marks look like ratings
        assorted = scale.high > 1 and len({self.reading.profiles[at].high for at in self.main if at != number}) > 1
        among_marks = self._is_between(number, scale) or (assorted and self.reading.can_show_sums)
        among_marks = among_marks and not scale.is_rating and profile.like_marks
        foreign = len(profile.values) <= 2 or (scale.exceeded_by(profile) and not vouched)
        # An age may well go with the ratings, and is still none.
        foreign |= scale.is_rating and (profile.high > 2 * scale.high + 2 or (not vouched and profile.size >= 25))
        return (foreign and not among_marks) or not relation.related

    def _is_between(self, number: int, scale: Scale) -> bool:
        on_it = [
            at for at, profile in enumerate(self.reading.profiles) if profile.values and profile.high == scale.high
        ]
        return bool(on_it) and on_it[0] < number < on_it[-1]

    def _relation(self, number: int) -> Relation:
        return self.reading.relation(self.reading.scores(self.reading.items[number]), [number])

    def _stands_alone(self, number: int) -> bool:
        """Whether an item correlates neither with the total nor with any one item, as one of a subscale would."""
        reading, relation = self.reading, self._relation(number)
        if relation.below_typical < 3 or abs(relation.above_zero) > 2.5:
            return False
        scores = standardised(reading.scores(reading.items[number])[:, None])[:, 0]
        others = standardised(reading.matrix[:, np.array(reading.sampled) != number])
        return bool(np.abs(scores @ others).max(initial=0) < 4 * len(scores) ** 0.5)

    def _is_wild(self, profile: Profile) -> bool:
        size = max(-profile.low, profile.high)
        far = size > max(10 * self.typical_high, 2 * FEW) and (size > 100 or self.typical_high > 0)
        return far and (size > 100 or not profile.like_marks)


def _blocks(reading: Reading, numbers: list[int]) -> dict[str, list[int]]:
    """Items with like names. In Q4_1, Q4_2, Q5_1, the first number names the block."""
    blocks: dict[str, list[int]] = {}
    for number in numbers:
        if (name := vocabulary.block(reading.columns[number].name, reading.table.known.blocks)) is not None:
            blocks.setdefault(name, []).append(number)
    return blocks


def _named(reading: Reading, numbers: list[int]) -> str:
    return f"the items {listing((reading.columns[number].name for number in numbers), 3)} ({_span(reading, numbers)})"


def _span(reading: Reading, numbers: list[int]) -> str:
    profiles = [reading.profiles[number] for number in numbers]
    return f"{min(profile.low for profile in profiles):g} to {max(profile.high for profile in profiles):g}"
