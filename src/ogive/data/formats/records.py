"""From a text file to rows of cells: decoding it, and finding what separates the cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

import chardet

from ogive.errors import InputError, empty_file
from ogive.messages import Message

SPACES = " "
_SEPARATORS = ("\t", ";", ",", "|", SPACES)
# A table has too few words to tell more of them apart: with Windows-1251 among them, José is taken for Russian.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030")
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
    encoding: str = "utf-8"

    @classmethod
    def of(cls, path: Path, raw: bytes, encoding: str | None = None) -> Self:
        encoding = encoding or (
            chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=_ENCODINGS)["encoding"] or "text"
        )
        try:
            text = raw.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError):
            template = "{} cannot be read as {}. Save it as CSV, or name its encoding with {encoding}."
            raise InputError(Message(template, path, encoding)) from None
        # Each step is taken only where it is needed, as each copies the whole text.
        text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
        text = text if re.fullmatch("[^\n\x1a]\n", text[-2:]) else text.rstrip("\n\x1a") + "\n"
        if not re.search("[^ \t\n,;]", text):
            raise empty_file(path)
        if hint := re.match(r'"?sep=(.)"?\n', text):  # Excel's way to name the separator
            return cls(path, text[hint.end() - 1 :], hint[1], encoding)
        return max((cls(path, text, separator, encoding) for separator in _SEPARATORS), key=cls._regularity)

    @property
    def notes(self) -> list[str]:
        if self.encoding.lower().startswith(("utf", "ascii")):
            return []
        remedy = Message("If names look wrong, give its encoding, as in {encoding} for Russian.", encoding="cp1251")
        return [f"The text was read as {self.encoding}. " + remedy]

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
            rows = [record.cells for record in self.first_records()]
        except InputError:
            return -1.0
        widths = list(map(len, rows))
        cut = [width for width in widths if width > 1]
        if not cut or 2 * len(cut) < len(widths):
            return -1.0 if self.separator == SPACES else -0.5
        # Rows of uneven length still show a separator. Spaces and commas also occur in cells, so must do better.
        share = (len(cut) + Counter(cut).most_common(1)[0][1]) / (2 * len(widths))
        # A header that another separator would cut: this one then occurs in the cells, as in a list of options.
        share *= 0.8 if any(len(row) == 1 and row[0].count(",") > 5 for row in rows) else 1
        return share * {SPACES: 0.5, "|": 0.6, ",": 0.9}.get(self.separator, 1.0)
