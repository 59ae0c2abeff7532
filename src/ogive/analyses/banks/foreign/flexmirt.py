"""flexMIRT's -prm.txt file.

A line is its kind (1 for an item, 0 for a group), a label, the group's number, the count of dimensions and a type.
After the type, there follow:

    item, type 1 (3PL)          2, logit of c, intercept, slope
    item, type 2 (graded, 2PL)  categories, intercepts, slope
    group, type 0 (normal)      mean, variance
    group, type 1 (histogram)   points, the largest point, mean, variance, a weight for each point
"""

import math
from pathlib import Path

from scipy.special import expit

from ogive.analyses.banks.foreign.parameter_file import FileItem, ParameterFile
from ogive.analyses.irt.groups import Group
from ogive.errors import InputError
from ogive.messages import Message


def read(path: Path, lines: list[str]) -> ParameterFile | None:
    rows = [[cell.strip() for cell in line.strip().split("\t")] for line in lines]
    rows = rows[next((index for index, row in enumerate(rows) if len(row) > 1), 0) :]
    if not (len(first := rows[0]) >= 7 and first[0] in ("0", "1") and all(cell.isdigit() for cell in first[2:5])):
        return None
    entries, groups, notes = dict[str, FileItem](), dict[int, Group](), []
    for kind, name, group, dimensions, model, *cells in rows:
        if kind not in ("0", "1"):
            raise InputError(f"In {path}, the line of {name!r} is neither an item nor a group, so it cannot be read.")
        if dimensions != "1":
            raise InputError(f"In {path}, {name!r} has {dimensions} dimensions. Ogive's banks have one dimension.")
        numbers = list(map(float, cells))
        if kind == "0":
            groups[int(group)] = _group(path, name, model, numbers)
            if model == "1":
                notes.append(f"The histogram of {name} is taken as a normal distribution, with its mean and variance.")
        elif entries.setdefault(name, entry := _item(path, name, model, numbers)) != entry:
            raise InputError(f"In {path}, {name!r} has other parameters in another group. Keep one group's lines.")
    return ParameterFile(list(entries.values()), "flexMIRT", notes, tuple(groups[number] for number in sorted(groups)))


def _item(path: Path, name: str, model: str, numbers: list[float]) -> FileItem:
    if model not in ("1", "2"):
        cause = f"In {path}, {name!r} is not a 3PL or graded item, so it cannot be read. "
        remedy = Message("For partial-credit items, give a table of a, b1, b2 and so on, with {model}.", model="gpcm")
        raise InputError(cause + remedy)
    if len(numbers) != (4 if model == "1" else numbers[0] + 1):
        raise ValueError(f"item {name}")
    if model == "1":
        return FileItem(name, numbers[3], [numbers[2]], float(expit(numbers[1])))
    return FileItem(name, numbers[-1], numbers[1:-1])


def _group(path: Path, name: str, shape: str, numbers: list[float]) -> Group:
    if shape not in ("0", "1"):
        raise InputError(f"In {path}, the group {name!r} is neither normal nor a histogram, so it cannot be read.")
    mean, variance = numbers[2:4] if shape == "1" else numbers
    if not (math.isfinite(mean) and 0 < variance < math.inf):
        raise ValueError(f"group {name}")
    return Group(name, mean, variance)
