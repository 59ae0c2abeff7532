"""Reading and writing files, with failures as `InputError` and nothing left half-written."""

import errno
import os
import secrets
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from ogive.errors import InputError, no_such_file

PathLike = str | os.PathLike[str]


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise no_such_file(path) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def write_whole(contents: Mapping[Path, str | bytes], *, inputs: Collection[Path] = ()) -> None:
    """Write every file to a draft beside it, and only then move the drafts into place."""
    for path in contents:
        if any(_same_file(path, source) for source in inputs):
            raise InputError(f"Writing {path} would overwrite an input. Choose another place for the output.")
    drafts = {path: path.parent / f".ogive-{secrets.token_hex(6)}.draft" for path in contents}
    try:
        for path, draft in drafts.items():
            if path.is_dir():
                raise IsADirectoryError(errno.EISDIR, "a folder has that name")
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("xb") as file:
                if path.exists():
                    draft.chmod(path.stat().st_mode)  # a private file stays private
                file.write(content.encode() if isinstance(content := contents[path], str) else content)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        cause = f"{path.parent} is a file, not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"Cannot write {path}: {cause}.") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False
