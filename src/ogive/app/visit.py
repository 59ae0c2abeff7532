"""All that belongs to one visitor: their files, their choices and what has been made of them."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from shiny import Inputs, Session, reactive

import ogive
from ogive.app.jobs import Arguments, Job
from ogive.data.responses import Responses
from ogive.errors import InputError
from ogive.report.analysis import Analysis

MOST_UPLOAD_BYTES = 100_000_000
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Source:
    path: Path
    title: str
    options: Mapping[str, Any] = field(default_factory=dict)
    """Of `ogive.read`."""
    simulated: bool = False


Edit = tuple[str, Any]
"""A method of `Responses`, and its argument."""


class Visit:
    def __init__(self, input: Inputs, session: Session, file: Path | None) -> None:
        self.input = input
        self._session = session
        self._folder = tempfile.TemporaryDirectory(prefix="ogive-")
        self._hidden = [self._folder.name, *([str(file.resolve().parent)] if file else [])]
        self.source = reactive.Value(Source(file.resolve(), file.name) if file else None)
        self.settings: reactive.Value[dict[str, Any]] = reactive.Value({})
        """Of `ogive.analyze`."""
        self.edits: reactive.Value[tuple[Edit, ...]] = reactive.Value(())
        self.item: reactive.Value[str | None] = reactive.Value(None)
        self.scripts: dict[str, Callable[[], list[str]]] = {}
        """For each page that has been seen, the lines that repeat what it shows."""
        self.reading = Job(
            "reading",
            _read,
            lambda: (source, self.edits()) if (source := self.source()) else None,
            lambda: True,
            self.plain,
        )
        self.analysis = Job(
            "analysis", _analyze, self._to_analyze, lambda: input.page() in ("Overview", "Download"), self.plain
        )
        self.test = reactive.calc(self._test)
        session.on_ended(self._folder.cleanup)

    def data(self) -> Responses | None:
        return self.reading.result()

    def job(self, page: str, name: str, work: Callable[..., _Result], arguments: Arguments) -> Job[_Result]:
        return Job(name, work, arguments, lambda: self.input.page() == page, self.plain)

    def on(self, action: str, handle: Callable[[Any], object]) -> None:
        """What to do when a button made by `widgets.action` is pressed."""
        self.when(f"action_{action}", handle)

    def when(self, name: str, handle: Callable[[Any], object]) -> None:
        """What to do with each new value of an input."""

        @reactive.effect
        @reactive.event(self.input[name])
        def _() -> None:
            handle(self.input[name]())

    def start(self, source: Source) -> None:
        self.source.set(source)
        self.edits.set(())
        self.settings.set({})

    def place_for(self, name: str) -> Path:
        """In a new folder of the visitor's own. Messages and scripts then show the file's own name."""
        return Path(tempfile.mkdtemp(dir=self._folder.name)) / (
            re.sub(r"[/\\\x00-\x1f]|^\.+$", "_", name)[-60:] or "file"
        )

    def kept(self, uploads: list[dict[str, Any]]) -> Path:
        return Path(shutil.move(uploads[0]["datapath"], self.place_for(uploads[0]["name"])))

    def plain(self, message: str) -> str:
        """Without the server's folders."""
        for folder, within in zip(self._hidden, (r"[/\\]\w+[/\\]", re.escape(os.sep)), strict=False):
            message = re.sub(re.escape(folder) + within, "", message)
        return message

    def _test(self) -> Responses | None:
        """The data, or the subscale that is chosen."""
        data = self.data()
        if data is None or not data.scales:
            return data
        chosen = self.input.scale() if self.input.scale.is_set() else None
        return data.select(data.scales.get(chosen or "") or next(iter(data.scales.values())))

    def _to_analyze(self) -> tuple[Any, ...] | None:
        data, source = self.data(), self.source()
        return (data, source.title, self.settings()) if data and source else None


def _read(source: Source, edits: tuple[Edit, ...]) -> Responses:
    data = ogive.read(source.path, **source.options)
    for method, argument in edits:
        try:
            data = getattr(data, method)(argument)
        except InputError as error:
            raise InputError(f"A change could not be made. {error} Undo it on the Overview page.") from None
    return data


def _analyze(data: Responses, title: str, settings: dict[str, Any]) -> Analysis:
    return ogive.analyze(data, title=title, **settings)
