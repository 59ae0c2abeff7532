"""Reading and writing files, with failures as `InputError` and nothing left half-written."""

import errno
import os
import re
import secrets
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ogive.errors import InputError, no_such_file

PathLike = str | os.PathLike[str]


class ShownByName(type(Path())):  # type: ignore[misc]
    """A path that messages show by its name alone, as the app's visitors should not see the server's folders."""

    def __format__(self, spec: str) -> str:
        return format(self.name, spec)


def as_path(path: PathLike) -> Path:
    """The path that a user gave, with ~ expanded. A `ShownByName` stays one."""
    return (path if isinstance(path, Path) else Path(path)).expanduser()


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise no_such_file(path) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def is_bank(content: bytes) -> bool:
    return bool(re.match(rb'(\xef\xbb\xbf)?\s*\{.*"format"\s*:\s*"ogive item bank"', content[:4096], re.DOTALL))


def write_bank(path: Path, text: str) -> None:
    """Write a bank's file. It may replace another bank, and no other file."""
    require_replaceable(path, is_bank, "an item bank")
    write_whole({path: text})


def require_replaceable(path: Path, is_same_kind: Callable[[bytes], bool], kind: str) -> None:
    """An output may take the place of an empty file, or of one whose contents are of its own kind."""
    if os.path.isfile(path) and (content := read_bytes(path)) and not is_same_kind(content):  # noqa: PTH113
        raise InputError(
            f"{path} is already there, and is not {kind}, so nothing was written. "
            "Choose another place for the output, or move that file."
        )


def is_among(path: Path, others: Collection[Path]) -> bool:
    """Whether it is one of these files, under any of its names."""
    return any(_same_file(path, other) for other in others)


def write_whole(contents: Mapping[Path, str | bytes | None], *, keep: Mapping[Path, Path] | None = None) -> None:
    """Change all of these files or none. None removes a file. `keep` says where to keep a file's earlier contents.

    Drafts and backups are made first. If a draft then cannot be moved into place, as when Windows has locked a workbook
    that is open, the backups of the files already changed are moved back.
    """
    keep = keep or {}
    drafts, backups, folders, changed = dict[Path, Path](), dict[Path, Path](), list[Path](), list[Path]()
    try:
        for path, content in contents.items():
            for folder in reversed(keep.get(path, path).parents):
                if not folder.is_dir():
                    folder.mkdir(exist_ok=True)
                    folders.append(folder)
            if path.exists() and not path.is_file():
                raise OSError(errno.EISDIR, "a folder or a device has that name")
            if path.exists() and (len(contents) > 1 or keep):
                backups[path] = keep.get(path) or _scratch_name(path, "backup")
                shutil.copy2(path, backups[path])
            if content is not None:
                drafts[path] = _scratch_name(path, "draft")
                _write_draft(drafts[path], content, path)
        for path in contents:
            if path in drafts:
                drafts[path].replace(path)
            else:
                path.unlink()
            changed.append(path)
    except BaseException as error:
        stranded = "".join(_undo(done, backups.pop(done, None)) for done in changed)
        _discard([*drafts.values(), *backups.values()], folders)
        if not isinstance(error, OSError):
            raise
        cause = f"{error.filename} is a file, not a folder" if isinstance(error, FileExistsError) else error.strerror
        remedy = " If it is open in another program, close it." if isinstance(error, PermissionError) else ""
        raise InputError(f"Cannot write {path}: {cause}.{remedy}{stranded or ' No file was changed.'}") from None
    _discard([backup for path, backup in backups.items() if path not in keep])


def _scratch_name(path: Path, ending: str) -> Path:
    return path.parent / f".ogive-{secrets.token_hex(6)}.{ending}"


def _write_draft(draft: Path, content: str | bytes, replaced: Path) -> None:
    with draft.open("xb") as file:
        if replaced.exists():
            draft.chmod(replaced.stat().st_mode)  # a private file stays private
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())


def _undo(path: Path, backup: Path | None) -> str:
    """Put a file back as it was. Gives a sentence for the user if that fails too."""
    try:
        if backup:
            backup.replace(path)
        else:
            path.unlink()
    except OSError:
        return f" The earlier {path.name} is now {backup}." if backup else f" {path} is new."
    return ""


def _discard(files: Collection[Path], folders: Sequence[Path] = ()) -> None:
    for remove in (*(file.unlink for file in files), *(folder.rmdir for folder in reversed(folders))):
        with suppress(OSError):
            remove()


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False
