"""Words and progress on the terminal, and results in files."""

import re
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ogive.files import write_whole
from ogive.progress import listening
from ogive.wording import as_flag, respelt

if TYPE_CHECKING:
    import polars as pl


def say(text: object, *, error: bool = False) -> None:
    """The library's options are spelt as flags, and control characters in users' text are not sent to the terminal."""
    stream = sys.stderr if error else sys.stdout
    words = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", respelt(str(text), as_flag))
    print(
        words.encode(stream.encoding or "utf-8", "replace").decode(stream.encoding or "utf-8"), file=stream, flush=True
    )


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
    """Into a folder; or, where the output is named as a file of one of their kinds, the first of that kind alone."""
    if output is None:
        return
    from ogive.report.tables import as_csv

    single = next((name for name in files if Path(name).suffix == output.suffix.lower()), None)
    places = {output: files[single]} if single else {output / name: content for name, content in files.items()}
    write_whole({path: own if isinstance(own, str) else as_csv(own) for path, own in places.items()}, inputs=inputs)
    say(f"Wrote {', '.join(map(str, places))}")
