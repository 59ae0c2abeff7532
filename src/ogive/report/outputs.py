"""Saving results where other files may lie: what a run may replace, and what it moves out of the way.

A file counts as an output only if its contents show it, never by its name alone. An output is replaced only by one of
its own kind. What would be out of date beside the new files moves to a numbered folder in `earlier`: none is deleted.
"""

import io
import re
import zipfile
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path

from ogive.errors import InputError
from ogive.files import is_among, is_bank, read_bytes, require_replaceable, write_whole

FILE_ENDINGS = re.compile(
    r"\.(csv|tsv|txt|dat|jsonl?|xml|xls[xmb]?|ods|pdf|html?|docx?|odt|rtf|md|zip|gz|parquet|sav|dta|rds|png|svg|jpe?g)",
    re.IGNORECASE,
)
"""A name that ends in one of these is plainly not meant for a folder."""

TERMS_SHEET = "terms"
REPEAT_LINE, SUBTITLE, PDF_ERROR = "To repeat this run with Ogive", "Item analysis", "report.pdf could not be made"
"""The signatures of report.html, report.pdf and pdf-error.txt. Released versions wrote them too, so they stay."""
UNTOUCHED_WORKBOOK = b"As Ogive wrote it"
"""The comment that ends a workbook's archive. A program that saves the workbook again leaves it out."""

_HEADINGS = {
    "items": ["item n item_total item_rest alpha_if_dropped", "item model loglik aic bic"],
    "options": ["item option is_key share"],
    "persons": ["person total percentile n_items"],
    "test": ["statistic estimate lower upper"],
    "parameters": ["item parameter category estimate se"],
    "dif": ["item group p_adjusted effect_kind"],
    "groups": ["group mean_se variance_se"],
    "item_fit": ["item s_x2 infit outfit"],
    "model_fit": ["test rmsea srmsr"],
    "scores": ["person theta se n_items status"],
    "equating": ["total true_score observed_score"],
    "constants": ["method slope_se intercept_se"],
    "common_items": ["item displacement drifting"],
    "anchors": ["item n displacement drifting"],
}
"""Headings that each table has, whatever the options. `regress` has its own table of items."""

_CLASSICAL = ("items.csv", "options.csv", "persons.csv", "test.csv")
_BANKS = ("bank.json", "bank-[1-9]-*.json", "bank-[1-9][0-9]-*.json")
_REPORTS = ("report.html", "report.pdf", "pdf-error.txt", "tables.xlsx")
_SETS = {
    "report.html": (*_REPORTS, *_CLASSICAL, *_BANKS, "parameters.csv", "dif.csv"),
    "test.csv": _CLASSICAL,
    "groups.csv": ("bank.json", "parameters.csv", "groups.csv", "item_fit.csv", "model_fit.csv", "anchors.csv"),
    "constants.csv": ("bank.json", "equating.csv", "constants.csv", "common_items.csv"),
}
"""The files that `analyze`, `classical`, `calibrate` and `link` may write, under the one that shows each has run."""


def require_folder_name(folder: Path) -> None:
    if FILE_ENDINGS.fullmatch(folder.suffix):
        raise InputError(
            f"{folder} is named as a file, but these results are several files. Name a folder, such as {folder.stem}."
        )


def save_file(path: Path, name: str, content: str | bytes, inputs: Collection[Path]) -> list[Path]:
    """One output, under the user's own name for it. `name` is the one that it has in a folder.

    Gives the new place of the earlier file, if that was a table with further columns.
    """
    _require_free(path, name, content, inputs)
    keep = {path: _archive(path.parent) / path.name} if name.endswith(".csv") and _would_be_lost(path, content) else {}
    write_whole({path: content}, keep=keep)
    return list(keep.values())


def save_folder(folder: Path, contents: Mapping[str, str | bytes], inputs: Collection[Path]) -> list[Path]:
    """Write all of these files or none, and give the new places of the earlier files that were moved."""
    require_folder_name(folder)
    for name, content in contents.items():
        _require_free(folder / name, name, content, inputs)
    try:
        stale = [name for name in _stale(folder, contents) if not is_among(folder / name, inputs)]
        kept = [*stale, *(name for name, content in contents.items() if _would_be_lost(folder / name, content))]
        archive = _archive(folder)
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}.") from None
    write_whole(
        {folder / name: contents.get(name) for name in (*contents, *stale)},
        keep={folder / name: archive / name for name in kept},
    )
    return [archive / name for name in sorted(kept)]


def _archive(folder: Path) -> Path:
    return next(archive for number in count(1) if not (archive := folder / "earlier" / str(number)).exists())


def _require_free(path: Path, name: str, content: str | bytes, inputs: Collection[Path]) -> None:
    if is_among(path, inputs):
        raise InputError(f"Writing {path} would overwrite an input. Choose another place for the output.")
    kind = "an item bank" if name.startswith("bank") else f"an earlier {name} of Ogive's"
    require_replaceable(path, lambda earlier: earlier == _encoded(content) or _is_output(name, earlier), kind)


def _stale(folder: Path, new: Collection[str]) -> list[str]:
    """The rest of the set that is being written, and of any earlier set that loses a file to it."""
    stale = set[str]()
    for sign, patterns in _SETS.items():
        if sign in new or (folder / sign).is_file():
            paths = [path for path in folder.glob("*") if any(fnmatchcase(path.name, pattern) for pattern in patterns)]
            outputs = {path.name for path in paths if path.is_file() and _is_output(path.name, read_bytes(path))}
            if sign in new or (sign in outputs and outputs & {*new, *stale}):
                stale |= outputs
    return sorted(stale.difference(new))


def _would_be_lost(path: Path, content: str | bytes) -> bool:
    """Another bank may be the only copy of a calibration. Further columns and edits may be the user's own work."""
    if not path.is_file() or (earlier := read_bytes(path)) == _encoded(content):
        return False
    if path.suffix == ".xlsx":
        return not earlier.endswith(UNTOUCHED_WORKBOOK)
    return is_bank(earlier) or (path.suffix == ".csv" and not {*_headings(earlier)} <= {*_headings(_encoded(content))})


def _is_output(name: str, content: bytes) -> bool:
    """Whether these are the contents of the output that has this name in a folder."""
    if name.startswith("bank"):
        return is_bank(content)
    match name:
        case "report.html":
            return REPEAT_LINE.encode() in content
        case "report.pdf":
            return b"Typst" in content and f">{SUBTITLE}: ".encode() in content
        case "pdf-error.txt":
            return content.startswith(PDF_ERROR.encode())
        case "tables.xlsx":
            return {"items", "test"} <= _sheets(content) <= {*_HEADINGS, TERMS_SHEET}
    headings = _headings(content)
    if name == "simulated.csv":
        return headings[:2] == ["person", "theta"] and "se" not in headings
    return any(set(required.split()) <= set(headings) for required in _HEADINGS.get(Path(name).stem, ()))


def _headings(table: bytes) -> list[str]:
    """Of CSV with any separator, or of the first record in JSON."""
    if table.lstrip().startswith(b"["):
        return re.findall(r'"(\w+)"\s*:', table.partition(b"}")[0].decode(errors="replace"))
    return re.findall(r"\w+", table.partition(b"\n")[0].decode(errors="replace"))


def _sheets(workbook: bytes) -> set[str]:
    try:
        index = zipfile.ZipFile(io.BytesIO(workbook)).read("xl/workbook.xml").decode()
    except Exception:  # whatever is wrong with it, it is not a workbook of Ogive's
        return set()
    return set(re.findall(r'<sheet [^>]*?name="([^"]*)"', index))


def _encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content
