"""Is anything left out that looks like an item?"""

import numpy as np

from ogive.data import vocabulary
from ogive.data.checks.item_question import which_are_items
from ogive.data.checks.reading import Reading
from ogive.data.column import Column
from ogive.data.profiles import FEW, Profile, Scale, worded_alike
from ogive.messages import Message


def like_the_items(reading: Reading) -> None:
    if reading.table.is_sure("items"):
        return
    others = {
        at: col for at, col in reading.others.items() if col.variety and at not in reading.roles.sums and col.name
    }
    blocks: dict[tuple[str | None, bool], list[int]] = {}
    for index, column in others.items():
        name = vocabulary.block(column.name, reading.table.known.blocks) if reading.table.named else None
        name = name and (vocabulary.stem(column.name) if reading.agreeing_total else name)
        blocks.setdefault((name, column.numeric), []).append(index)
    runs = [block for (name, numeric), block in blocks.items() if name is not None and numeric and len(block) > 2]
    for run in runs:
        if _run_is_like_them(reading, columns := [others[index] for index in run]):
            raise which_are_items(reading, columns, f"hold numbers that may be {_kind(reading)}", one_run=True)
    in_runs = {index for run in runs for index in run}
    loose = [index for index, col in others.items() if col.numeric and index not in in_runs]
    if columns := [others[index] for index in loose if _is_like_them(reading, index)]:
        scale = reading.scale  # those on it first, as they are likely to share their answer
        on_it = [col for col in map(others.__getitem__, loose) if scale and _is_on(scale, col)]
        if not set(on_it).isdisjoint(columns):  # then a weak one among them is in doubt too
            columns = [col for col in on_it if col in columns or not vocabulary.is_no_item(col.name)]
        holds = "holds" if len(columns) == 1 else "hold"
        raise which_are_items(reading, columns, f"{holds} numbers that may be {_kind(reading)}")
    columns = worded_alike([col for col in others.values() if not vocabulary.is_no_item(col.name)])
    if not reading.keyed and len(columns) > 2 and not _go_with_items(reading, columns):
        sign = Message(
            "hold the same few answers. As items they need a key, or the order of their ratings with {levels}"
        )
        raise which_are_items(reading, columns, sign, one_run=True)


def _is_on(scale: Scale, column: Column) -> bool:
    profile = Profile.of_column(column)
    return len(profile.values) > 1 and scale.holds(profile)


def _kind(reading: Reading) -> str:
    return "marks, beside the questions in the key" if reading.keyed else "scores, like those of the items"


def _run_is_like_them(reading: Reading, columns: list[Column]) -> bool:
    """Any run may be items, unless it is named as times or weights, or has a measurement or a copy for each item."""
    profiles = [profile for profile in map(Profile.of_column, columns) if profile.values]
    marks = 2 * sum(profile.like_marks for profile in profiles) > len(columns)
    same = reading.scale is not None and Scale.shared_by(profiles) == reading.scale
    name = columns[0].name
    if (vocabulary.is_by_product(name) or vocabulary.is_identifying(vocabulary.stem(name) or "x")) and not same:
        return False
    if (not marks and len(columns) == len(reading.items)) or all(len(profile.values) == 1 for profile in profiles):
        return False
    return not _go_with_items(reading, columns)


def _is_like_them(reading: Reading, index: int) -> bool:
    column, scale = reading.table.columns[index], reading.scale
    profile = Profile.of_column(column)
    if len(profile.values) < 2 or (not profile.like_marks and (scale or reading.keyed)):
        return False
    relation = reading.relation(reading.cells(column))
    on_scale = scale is not None and scale.holds(profile)
    same_ratings = scale is not None and on_scale and scale.high - scale.low > 2
    if vocabulary.is_no_item(column.name):  # among items named in words, 'income' or 'time' may be one more
        worded = all(vocabulary.pattern(col.name) is None for col in reading.columns[:50])
        alike = on_scale and len(profile.values) > 2
        return worded and alike and not relation.unrelated and not vocabulary.is_total(column.name)
    if reading.disagreement(column, reading.sums) <= 0.1:  # the total, under a name that is not known
        return False
    asked = vocabulary.is_question(column.name) or vocabulary.is_marked_by_hand(column.name)
    if asked and (on_scale or not (scale and scale.is_rating)):
        suspect = True
    elif reading.agreeing_total is not None and reading.agreeing_total in reading.totals and not reading.keyed:
        suspect = False
    elif reading.keyed and len(profile.values) == 2:
        suspect = not relation.unrelated and not {index - 1, index + 1}.isdisjoint(reading.roles.items)
    elif on_scale:
        beside = not {index - 1, index + 1}.isdisjoint(reading.said.also_items)
        suspect = same_ratings or beside or not relation.unrelated
    elif scale is not None and scale.is_rating:
        marks = scale.high > 7 and profile.high > scale.high and not relation.unrelated  # where nobody scored 0
        suspect = len(profile.values) > 2 and (marks or (relation.related and profile.discrete))
    else:  # marks may each have their own maximum
        highest = max(profile.high for profile in reading.profiles if profile.values)
        stepped = all(value % 0.25 == 0 for value in profile.values)
        plausible = profile.low >= 0 and (profile.high <= max(2.5 * FEW, 4 * highest) or highest > 1)
        like_an_item = stepped and relation.related and relation.below_typical < 1
        suspect = (plausible and not relation.unrelated) or like_an_item
    return suspect and not _goes_with_one_item(reading, column)


def _go_with_items(reading: Reading, columns: list[Column]) -> bool:
    return 2 * sum(_goes_with_one_item(reading, col) for col in columns[:12]) >= len(columns[:12])


def _goes_with_one_item(reading: Reading, column: Column) -> bool:
    """Whether it settles some item, or is settled by it: the answers behind its marks, or a helper's copy."""
    values = column.codes[reading.rows[:300]].astype(np.int64)
    for item in reading.columns[:300]:
        if item.rows is not None:
            continue
        other = item.codes[reading.rows[:300]]
        given = ~column.empty[values] & ~item.empty[other]
        sizes = [len(set(codes[given].tolist())) for codes in (values, other, values * len(item.counts) + other)]
        if min(sizes) > 1 and sizes[2] == max(sizes[:2]) <= given.sum() / 3:
            return True
    return False
