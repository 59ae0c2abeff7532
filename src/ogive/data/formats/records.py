"""From a text file to rows of cells: decoding it, and finding what separates the cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from charset_normalizer import from_bytes

from ogive.errors import InputError, empty_file

SPACES = " "
_SEPARATORS = ("\t", ";", ",", "|", SPACES)
LOOK = 60
"""How many rows are looked at to find the table."""


class Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class TextFile:
    path: Path
    text: str
    separator: str

    @classmethod
    def of(cls, path: Path, raw: bytes, encoding: str | None = None) -> Self:
        # Each step is taken only where it is needed, as each copies the whole text.
        text = _decode(path, raw, encoding).removeprefix("\ufeff")
        text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
        text = text if re.fullmatch("[^\n\x1a]\n", text[-2:]) else text.rstrip("\n\x1a") + "\n"
        if not re.search("[^ \t\n,;]", text):
            raise empty_file(path)
        if hint := re.match(r'"?sep=(.)"?\n', text):  # Excel's way to name the separator
            return cls(path, text[hint.end() - 1 :], hint[1])
        return max((cls(path, text, separator) for separator in _SEPARATORS), key=cls._regularity)

    def records(self, *, strict: bool = True) -> Iterator[Record]:
        """Every row, empty ones too, with the line that it starts on."""
        lines: Iterator[str] = (match[0] for match in re.finditer(r"[^\n]*\n|[^\n]+", self.text))
        if self.separator == SPACES:
            lines = (line.replace("\t", " ").strip() for line in lines)
        elif strict:  # spaces after a closing quote are harmless
            lines = (re.sub(rf'" +(?={re.escape(self.separator)}|$)', '"', line) for line in lines)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)
        line = 1
        try:
            for cells in reader:
                yield Record(line, [cell.strip() for cell in cells])
                line = reader.line_num + 1
        except csv.Error:
            raise InputError(
                f"{self.path}, line {line}: a quotation mark is not closed where its cell ends. Correct that cell."
            ) from None

    def first_records(self) -> list[Record]:
        return list(islice((record for record in self.records(strict=False) if record.filled), LOOK))

    def _regularity(self) -> float:
        """The share of the first rows that this separator cuts into the same number of cells."""
        if self.separator not in self.text:
            return -1.0
        try:
            widths = [len(record.cells) for record in self.first_records()]
        except InputError:
            return -1.0
        cut = [width for width in widths if width > 1]
        if not cut or 2 * len(cut) < len(widths):
            return -1.0 if self.separator == SPACES else -0.5
        # Rows of uneven length still show a separator. Spaces and commas also occur in cells, so must do better.
        share = (len(cut) + Counter(cut).most_common(1)[0][1]) / (2 * len(widths))
        return share * {SPACES: 0.5, "|": 0.6, ",": 0.9}.get(self.separator, 1.0)


def _decode(path: Path, raw: bytes, encoding: str | None) -> str:
    if encoding is not None:
        try:
            return raw.decode(encoding)
        except (LookupError, UnicodeError):
            raise InputError(
                f"{path} cannot be read with encoding={encoding!r}. Name the one it was saved in."
            ) from None
    # Unlimited, the guess takes French for Central European. A table is not prose, so none is too untidy to be text.
    readings = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10.0)
    best = max(readings, key=lambda own: own.encoding == "utf_8", default=None)  # nothing else is valid UTF-8 by chance
    if best is None or "\0" in (text := str(best)):
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV, or name its encoding with encoding=."
        )
    return text
