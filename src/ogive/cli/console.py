"""Words and progress on the terminal, and results in files."""

import re
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ogive.errors import InputError
from ogive.messages import Option, joined, rendered
from ogive.progress import listening
from ogive.report.outputs import save_file, save_folder
from ogive.wording import as_flag

if TYPE_CHECKING:
    import polars as pl

ONE_FILE = (".csv", ".json")
"""The endings of an output that gets a command's main result alone."""


def say(text: object, *, error: bool = False) -> None:
    """Print a message or a result's summary, with options spelt as flags and no control characters from users' text."""
    stream = sys.stderr if error else sys.stdout
    words = rendered(text if isinstance(text, str) else repr(text), as_flag)
    words, encoding = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", words), stream.encoding or "utf-8"
    print(words.encode(encoding, "replace").decode(encoding), file=stream, flush=True)


def complain(error: InputError) -> None:
    """Print an error, and any choices as flags that can be pasted onto the command."""
    say("ogive: " + error.message, error=True)
    for label, options in error.choices.items():
        say(f"  {label}:\n    " + joined(Option(*pair) for pair in options.items()), error=True)


@contextmanager
def progress() -> Iterator[None]:
    """A bar for each stage of the work, on a terminal only."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bars:
        task = bars.add_task("Reading", total=1)
        with listening(lambda stage, share: bars.update(task, description=stage, completed=share)):
            yield


def deliver(output: Path | None, files: Mapping[str, "pl.DataFrame | str"], inputs: Collection[Path]) -> None:
    """Write results into a folder. A name ending in .csv gets the first table alone; .json, the first result."""
    if output is None:
        return
    import polars as pl

    from ogive.report.tables import as_csv, as_json

    output, ending = output.expanduser(), output.suffix.lower()
    as_text = as_json if ending == ".json" else as_csv
    names = [name for name in files if ending != ".csv" or name.endswith(".csv")][: 1 if ending in ONE_FILE else None]
    contents = {name: as_text(result) if isinstance(result := files[name], pl.DataFrame) else result for name in names}
    if ending in ONE_FILE:
        moved = save_file(output, names[0], contents[names[0]], inputs)
        say(f"Wrote {output}")
    else:
        moved = save_folder(output, contents, inputs)
        say(f"Wrote {', '.join(str(output / name) for name in names)}")
    say_moved(moved)


def say_moved(moved: Sequence[Path]) -> None:
    if moved:
        say(f"Moved an earlier run's {', '.join(path.name for path in moved)} to {moved[0].parent}.")
