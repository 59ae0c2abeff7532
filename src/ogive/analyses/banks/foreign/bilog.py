"""BILOG's .PAR file. PARSCALE's has the same ending, and is refused."""

import re
from pathlib import Path

from ogive.analyses.banks.foreign.parameter_file import FileItem, ParameterFile
from ogive.errors import InputError
from ogive.wording import listing

_ROW = re.compile(r".{16}(?:[ \d-]{4}\.\d{5}){12}")


def read(path: Path, lines: list[str]) -> ParameterFile | None:
    if any(re.fullmatch(r"GROUP +\d+ *", line, re.IGNORECASE) for line in lines[:12]):
        raise InputError(f"{path} is from PARSCALE, which is not supported. Give a table with the columns a, b and c.")
    first = next((index for index, line in enumerate(lines[:8]) if _ROW.match(line)), None)
    if first is None:
        return None
    if len(subtests := {line[8:16].strip() for line in lines[first:]}) > 1:
        raise InputError(
            f"{path} has the subtests {listing(sorted(subtests))}, each on its own scale. Keep one's lines."
        )
    entries = []
    for line in lines[first:]:
        slope, threshold, asymptote, _ = (float(line[16 + 10 * place : 26 + 10 * place]) for place in (2, 4, 8, 9))
        entries.append(FileItem(line[:8].strip(), slope, [-slope * threshold], asymptote))
    return ParameterFile(entries, None, ["Read as a BILOG parameter file."])
