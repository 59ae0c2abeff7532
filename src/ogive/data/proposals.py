"""Rules of thumb that propose which columns hold the ids and the items. `checks` tests what they find."""

from collections.abc import Collection

import numpy as np

from ogive.data import vocabulary
from ogive.data.column import Column
from ogive.data.profiles import FEW, Profile, Scale, worded_alike
from ogive.data.table import Key, Table
from ogive.wording import listing

_SAMPLE = 300


def find_id(table: Table, items: set[int]) -> int | None:
    others = [(index, col) for index, col in enumerate(table.columns) if index not in items and col.rows is None]
    for is_named in (vocabulary.is_id, vocabulary.is_personal_name):
        named = [(index, col) for index, col in others if is_named(col.name)]
        named = [(index, col) for index, col in named if col.name or (index == 0 and _all_differ(col))]
        if named:  # a real id is better than a spreadsheet's row numbers
            return max(named, key=lambda pair: (pair[1].variety, not _counts_rows(pair[1])))[0]
    loosely = (index for index, col in others if vocabulary.is_identifying(col.name) and col.variety == table.height)
    if (loose := next(loosely, None)) is not None or table.known.items is not None:
        return loose
    first, rest = table.columns[0], table.columns[1:]
    if 0 in items or not rest or not _all_differ(first) or _starts_a_run(table):
        return None
    if vocabulary.is_no_item(first.name) or (first.numeric and (np.nan_to_num(first.numbers) % 1).any()):
        return None
    unlike_the_rest = first.variety > 2 * np.median([col.variety for col in rest])
    long_labels = min(map(len, first.labels)) > np.median([max(map(len, col.labels)) for col in rest[:20]])
    return 0 if unlike_the_rest or long_labels or (table.height > 5 and _counts_rows(first)) else None


def _starts_a_run(table: Table) -> bool:
    """Whether the first column is named like others. Among names such as V1 and V2, it may still be ids in words."""
    first, second = table.columns[:2]
    pattern = vocabulary.pattern(first.name) if table.named else None
    worded_ids = not first.numeric and second.variety < first.variety / 2
    return (
        bool(pattern) and not worded_ids and any(vocabulary.pattern(col.name) == pattern for col in table.columns[1:])
    )


def _all_differ(column: Column) -> bool:
    return column.variety >= 0.9 * len(column.codes)


def _counts_rows(column: Column) -> bool:
    return bool((np.diff(column.cells) == 1).all() and column.numbers[column.codes[0]] in (0, 1))


def find_items(table: Table, free: list[int], key: Key | None) -> tuple[list[int], list[int], str]:
    """The items, the columns that they add up to, and the reason."""
    columns = table.columns
    summed, totals = find_total_columns(table, free) if key is None else ([], [])
    free = [index for index in free if index not in totals]
    items, reason = _by_names_and_values(table, free, key)
    if not summed:
        return items, [], reason
    # Where the sums are of small parts, they say nothing of the other columns.
    overall = len(totals) == 1 and vocabulary.is_overall_total(columns[totals[0]].name)
    whole = overall or len(summed) >= 0.7 * len(items)
    others = like_named(table, summed, free) if whole else items
    subject, names = "They" if set(others) <= set(summed) else "Some", (col.name for col in table.at(totals))
    return sorted({*summed, *others}), totals, f"{subject} add up to {listing(names)}."


def _by_names_and_values(table: Table, free: list[int], key: Key | None) -> tuple[list[int], str]:
    columns = table.columns
    runs = _runs_among(table, free)
    if any(len(run) > 4 for run in runs):  # beside those, two names may be alike by chance
        runs = [run for run in runs if len(run) > 2 or columns[run[0]].name[-1].isdigit()]
    numbered = {index for run in runs for index in run}
    possible = [
        index
        for index in free
        if index in numbered
        or ((columns[index].variety or not table.named) and not vocabulary.is_no_item(columns[index].name))
    ]
    if key and len(whole := [run for run in runs if len(run) == len(key.entries)]) == 1 and table.height < 5:
        return whole[0], "They are numbered alike, and as many as the key's entries."  # too few answers to go by
    measured = {
        index for index in possible if vocabulary.is_by_product(columns[index].name) and columns[index].ends[1] > FEW
    }
    possible = [index for index in possible if index not in measured] or possible
    by_values = _like_the_key(table, possible, key) if key else _like_scores(table, possible)
    fitting = set(by_values)
    # A run of like names stands or falls whole, so that one odd cell is reported and does not just lose its column.
    items = [index for run in runs if 2 * len(fitting.intersection(run)) >= len(run) for index in run]
    if 2 * len(items) < len(by_values) or not runs:
        return by_values, f"They hold {'answers like those in the key' if key else 'values like scores'}."
    items = items or max(runs, key=len)
    return sorted({*items, *fitting.intersection(range(min(items), max(items)))}), "They are numbered alike."


def _runs_among(table: Table, among: Collection[int]) -> list[list[int]]:
    """Columns with like names, such as Q1, Q2, Q3."""
    runs: dict[str | None, list[int]] = {}
    for index in among if table.named else ():
        name = table.columns[index].name
        runs.setdefault(vocabulary.pattern(name) or vocabulary.block(name, table.known.blocks), []).append(index)
    shared = [run for pattern, run in runs.items() if pattern is not None and len(run) > 1]
    everything = len(shared) == 1 and len(shared[0]) == len(among)  # as when a program numbered every column
    return [] if everything and vocabulary.is_machine_made(table.columns[shared[0][0]].name) else shared


def like_named(table: Table, known: list[int], free: list[int]) -> list[int]:
    wanted = set(known)
    return [index for run in _runs_among(table, free) if not wanted.isdisjoint(run) for index in run]


def _like_the_key(table: Table, possible: list[int], key: Key) -> list[int]:
    """Columns that hold one of the key's answers, or mostly the same answers as those that do."""
    wanted = {answer.strip().casefold() for entry in key.entries for answer in entry.split("|")}
    labels = {index: [label.casefold() for label in table.columns[index].labels[:1000]] for index in possible}
    alphabet = {
        label for given in labels.values() if wanted.intersection(given) and len(given) <= 30 for label in given
    } - {""}
    alike = []
    for index, given in labels.items():
        counts = table.columns[index].counts[:1000]
        in_alphabet, filled = counts[np.isin(given, list(alphabet))].sum(), counts[np.array(given) != ""].sum()
        if wanted.intersection(given) or 2 * in_alphabet >= filled:
            alike.append(index)
    return alike or possible


def _like_scores(table: Table, possible: list[int]) -> list[int]:
    """Columns of numbers, less any measurement among marks. If most columns are words, those: they lack a key."""
    columns = table.columns
    numeric = [index for index in possible if columns[index].numeric]
    worded = [index for index in possible if not columns[index].numeric and columns[index].variety <= 30]
    if not numeric:
        return worded
    if len(options := set(worded_alike([columns[index] for index in worded]))) > max(len(numeric), 2):
        return [index for index in worded if columns[index] in options]
    profiles = {index: Profile.of_column(columns[index]) for index in numeric if columns[index].variety}
    profiles = {index: profile for index, profile in profiles.items() if profile.values}
    discrete = [profile for profile in profiles.values() if profile.discrete]
    if 2 * len(discrete) < len(profiles) and len(discrete) < 4:
        return numeric
    ceiling = max(FEW, 3 * float(np.median([profile.high for profile in discrete] or [0])))

    if Scale.shared_by(discrete) is None:  # marks, each with its own maximum
        ceiling *= 5 / 3

    def measures(profile: Profile) -> bool:
        values = profile.values
        return len(values) > 2 * FEW or 2 * sum(abs(value) > ceiling for value in values) > len(values)

    return [index for index in numeric if index not in profiles or not measures(profiles[index])]


def find_total_columns(table: Table, free: list[int]) -> tuple[list[int], list[int]]:
    """Find runs of adjacent columns that add up to another on every row sampled. Gives those, and the totals."""
    numeric = [index for index in free if table.columns[index].numeric and table.columns[index].variety]
    if len(numeric) < 3 or table.height < 4:
        return [], []
    sample = slice(None, None, max(1, table.height // _SAMPLE))
    cells = np.column_stack([table.columns[index].numbers[table.columns[index].codes[sample]] for index in numeric])
    filled = np.nan_to_num(cells).clip(-1e6, 1e6)
    highest = filled.max(axis=0)
    summed: set[int] = set()
    totals: list[int] = []
    for candidate in np.argsort(-highest, kind="stable")[:20]:
        rows = ~np.isnan(cells[:, candidate])
        if len(np.unique(cells[rows, candidate])) < 3:
            continue
        # Weighing the rows at random leaves one number a column, so that a run is a difference of running sums.
        row_weights = np.random.default_rng(0).integers(1, 1000, rows.sum())
        weighed = np.einsum("n,nc->c", row_weights, np.rint(filled[rows] * 1e4).astype(np.int64))
        running = np.concatenate([[0], np.cumsum(weighed)]).tolist()
        ends = {value: index for index, value in enumerate(running)}
        for start, value in enumerate(running):
            stop = ends.get(value + int(weighed[candidate]), 0)
            if stop - start > 1 and not start <= candidate < stop and highest[start:stop].max() < highest[candidate]:
                # A column that nobody with a total has filled adds nothing, and so proves nothing.
                given = np.isfinite(cells[rows, start:stop]).sum(axis=0)
                summed.update(index for index, count in zip(numeric[start:stop], given, strict=True) if count)
                totals.append(numeric[candidate])
                break
    return sorted(summed - set(totals)), totals
