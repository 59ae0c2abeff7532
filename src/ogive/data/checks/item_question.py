"""The question that several checks ask: are these columns items?"""

from collections.abc import Sequence
from itertools import chain

from ogive.data import vocabulary
from ogive.data.checks.reading import Reading
from ogive.data.column import Column
from ogive.data.profiles import Profile, Scale
from ogive.errors import Choices, InputError
from ogive.messages import Message
from ogive.wording import listing, shortened

_MOST_CHOICES = 12


def which_are_items(reading: Reading, columns: Sequence[Column], sign: str, *, one_run: bool = False) -> InputError:
    """The question about columns that show a `sign`. The choices can reach any subset, unless they are one run."""
    names = [col.name for col in columns]
    no, yes = ("It is no item", "It is an item") if len(names) == 1 else ("They are not items", "They are items")
    choices: Choices = {no: {"not_items": names}, yes: {"also_items": names}}
    if len(names) > 2 and one_run and not reading.keyed:
        choices["They are the only items"] = {"items": names}
    if len(names) > 1 and not one_run:
        choices |= {f"{name} is an item; ask about the rest": {"also_items": [name]} for name in names[:_MOST_CHOICES]}
    doubt = Message("In {}, {} {}. ", reading.table.source, listing(map(repr, names)), sign)
    return InputError(doubt + Message("Choose below, or name the items with {items}."), choices | _whole_tests(reading))


def _whole_tests(reading: Reading) -> Choices:
    """In a file of several questionnaires, the short way: those on one scale, or one of them alone."""
    blocks: dict[str | None, list[Column]] = {}
    for index in sorted([*reading.roles.items, *reading.others]) if reading.table.named and not reading.keyed else ():
        if (column := reading.table.columns[index]).numeric and column.variety:
            blocks.setdefault(vocabulary.block(column.name, reading.table.known.blocks), []).append(column)
    scales: dict[Scale, list[list[Column]]] = {}
    for name, block in blocks.items():
        profiles = [profile for profile in map(Profile.of_column, block) if profile.values]
        if name is not None and len(block) > 2 and (scale := Scale.shared_by(profiles)):
            scales.setdefault(scale, []).append(block)
    patterns = {vocabulary.pattern(col.name) for block in blocks.values() for col in block}
    in_parts = any(f"{pattern}#" in patterns for pattern in patterns)  # as Q1, Q2, Q3.1, Q3.2: no block is a test
    if sum(map(len, scales.values())) < 2 or (in_parts and not reading.table.known.no_items):
        return {}
    tests = {f"Only the blocks scored {scale}": [*chain(*group)] for scale, group in scales.items() if len(group) > 1}
    largest = sorted(chain(*scales.values()), key=len, reverse=True)[:_MOST_CHOICES]
    tests |= {f"Only {shortened(block[0].name)} to {shortened(block[-1].name)}": block for block in largest}
    place = {col: index for index, col in enumerate(reading.table.columns)}
    return {
        label: {"items": [col.name for col in sorted(test, key=place.__getitem__)]} for label, test in tests.items()
    }
