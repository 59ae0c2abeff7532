"""ZipGrade's full format. Its points are used as they are, because alternate keys earn them too."""

import re

from ogive.data.table import Table

_COLUMN = re.compile(r"(stu|prikey|key|points|earnedpt|posspt|mark) ?(\d+)", re.IGNORECASE)


def read(table: Table) -> Table | None:
    places = {
        (match[1].lower(), match[2]): index
        for index, col in enumerate(table.columns)
        if (match := _COLUMN.fullmatch(col.name))
    }
    numbers = [number for kind, number in places if kind == "stu"]
    scores = [places.get(("points", number), places.get(("earnedpt", number))) for number in numbers]
    if not numbers or None in scores:
        return None
    items = [table.columns[index or 0].renamed(f"Q{number}") for number, index in zip(numbers, scores, strict=True)]
    answers = [table.columns[places["stu", number]] for number in numbers]
    keys = {f"Q{number}": table.columns[index] for (kind, number), index in places.items() if kind in ("prikey", "key")}
    table = table.read_as("a ZipGrade export, with its own points").with_items(items, list(places.values()), answers)
    table = table.identified_by("StudentID", "ZipGradeID", "CustomID", "ExternalID")
    return table.with_known(slots=True, keys_by_row=keys)
