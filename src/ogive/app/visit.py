"""All that belongs to one visitor: their files, their choices and what has been made of them."""

import re
import shutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from shiny import Inputs, Session, reactive, ui

import ogive
from ogive.app.jobs import Arguments, Job
from ogive.data.responses import Responses
from ogive.data.variables import as_categories
from ogive.data.vocabulary import is_total
from ogive.errors import InputError
from ogive.files import ShownByName
from ogive.report.analysis import Analysis

MOST_UPLOAD_BYTES = 100_000_000
MOST_GROUPS = 20
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Source:
    path: Path
    title: str
    key_file: Path | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """Of `ogive.read`. A key here was typed in, and comes before the file."""
    simulated: bool = False

    @property
    def key(self) -> list[str] | dict[str, str] | Path | None:
        return self.options.get("key") or self.key_file


class Edit(NamedTuple):
    made_on: Source
    method: str
    """Of `Responses`."""
    item: str
    key: str | None = None

    def holds_for(self, source: Source) -> bool:
        """Not where its item is gone or may be another question, nor where a new key has replaced the one it mended."""
        alike = all(
            self.made_on.options.get(name) == source.options.get(name) for name in ("version", "sheet", "layout")
        )
        kept = self.item in source.options.get("items", [self.item])
        return alike and kept and (self.method != "rekeyed" or self.made_on.key == source.key)


class Reading(NamedTuple):
    source: Source
    as_read: Responses
    edited: Responses


class Visit:
    def __init__(self, input: Inputs, session: Session, file: Path | None) -> None:
        self.input = input
        self._folder = tempfile.TemporaryDirectory(prefix="ogive-")
        self.source = reactive.Value(Source(ShownByName(file.resolve()), file.name) if file else None)
        self.settings: reactive.Value[dict[str, Any]] = reactive.Value({})
        """Of `ogive.analyze`."""
        self._edits: reactive.Value[tuple[Edit, ...]] = reactive.Value(())
        self.bank: reactive.Value[Path | None] = reactive.Value(None)
        self.item: reactive.Value[str | None] = reactive.Value(None)
        self.earlier: reactive.Value[tuple[Source, tuple[Edit, ...], dict[str, Any]] | None] = reactive.Value(None)
        """The last data that was worked on, which a new file should not lose for good."""
        self._jobs: list[Job[Any]] = []
        self.scripts: dict[str, Callable[[], list[str]]] = {}
        """For each page that has been seen, the lines that repeat what it shows."""
        self.reading = Job(
            "reading", _read, lambda: (source, self.edits()) if (source := self.source()) else None, lambda: True
        )
        self.analysis = Job("analysis", _analyze, self._to_analyze, lambda: input.page() in ("Overview", "Download"))
        self.test = reactive.calc(self._test)
        self.groupings = reactive.calc(self._groupings)
        session.on_ended(self._folder.cleanup)

    def data(self) -> Responses | None:
        return reading.edited if (reading := self.reading.result()) else None

    def current(self, job: Job[_Result]) -> _Result | None:
        """Its result, unless a newer one is on its way. An older one stays on screen, dimmed, but is never saved."""
        return None if job.running() or self.reading.running() else job.result()

    def job(self, page: str, name: str, work: Callable[..., _Result], arguments: Arguments) -> Job[_Result]:
        self._jobs.append(job := Job(name, work, arguments, lambda: self.input.page() == page))
        return job

    def on(self, action: str, handle: Callable[[Any], object]) -> None:
        """What to do when a button made by `widgets.action` is pressed."""
        self.when(f"action_{action}", handle)

    def when(self, name: str, handle: Callable[[Any], object]) -> None:
        """What to do with each new value of an input."""

        @reactive.effect
        @reactive.event(self.input[name])
        def _() -> None:
            handle(self.input[name]())

    def menu(self, name: str, choices: Callable[[], Mapping[str, str]], selected: Callable[[], object]) -> None:
        """Keep a menu up to date. It is rewritten only if it must be, as that could undo a choice on its way here."""
        offered: list[tuple[str, str]] = []

        @reactive.effect
        def _() -> None:
            # Until the new data is read, the choices are the old data's, and a setting could seem not to be among them.
            if (reading := self.reading.result()) is None or reading.source is not self.source():
                return
            if not (wanted := dict(choices())):
                return
            chosen = next((choice for choice in wanted if choice == selected()), next(iter(wanted)))
            with reactive.isolate():
                if list(wanted.items()) != offered or self.input[name]() != chosen:
                    offered[:] = wanted.items()
                    ui.update_select(name, choices=wanted, selected=chosen)

    def start(self, source: Source, edits: tuple[Edit, ...] = (), settings: dict[str, Any] | None = None) -> None:
        if before := self.source():
            self.bank.set(None)  # one that was loaded before any answers is for these
            if self._edits() or self.settings() or before.options or (before.key_file and not before.simulated):
                self.earlier.set((before, self._edits(), self.settings()))
        self.source.set(source)
        self._edits.set(edits)
        self.settings.set(settings or {})
        for job in self._jobs:
            job.seen.set(False)

    def settle(self, **changes: object) -> None:
        """Change the settings that the pages and the report share. None, or nothing, takes one away."""
        settings = {name: value for name, value in (self.settings() | changes).items() if value not in (None, "")}
        if settings.get("group") != self.settings().get("group"):
            settings.pop("reference", None)
        if settings != self.settings():
            self.settings.set(settings)

    def edits(self) -> tuple[Edit, ...]:
        """Those that hold for the file as it is read now. The others come back if that reading does."""
        return tuple(edit for edit in self._edits() if (source := self.source()) and edit.holds_for(source))

    def edit(self, method: str, item: str, key: str | None = None) -> None:
        if (source := self.source()) is None or method not in ("rekeyed", "reversed", "without"):
            return
        # A second click may come before the page is redrawn. Later on, it can only be meant to reverse an item back.
        busy = self.reading.running() or self.analysis.running() or any(job.running() for job in self._jobs)
        if (edit := Edit(source, method, item, key)) not in self._edits()[-1:] or (method == "reversed" and not busy):
            self._edits.set((*self._edits(), edit))

    def undo(self) -> None:
        if holding := self.edits():
            self._edits.set(tuple(edit for edit in self._edits() if edit is not holding[-1]))

    def place_for(self, name: str) -> Path:
        """Where to keep a file: in a new folder, so that messages and scripts can show its original name."""
        harmless = re.sub(r"[/\\\x00-\x1f]|^\.+$", "_", name)[-60:] or "file"
        return ShownByName(tempfile.mkdtemp(dir=self._folder.name), harmless)

    def kept(self, uploads: list[dict[str, Any]]) -> Path:
        """Move an upload into the visitor's folder, and give its path there."""
        shutil.move(uploads[0]["datapath"], path := self.place_for(uploads[0]["name"]))
        return path

    def _test(self) -> Responses | None:
        """The data, or the subscale that is chosen."""
        data = self.data()
        if data is None or not data.scales:
            return data
        chosen = self.input.scale() if self.input.scale.is_set() else None
        return data.select(data.scales.get(chosen or "") or next(iter(data.scales.values())))

    def _groupings(self) -> dict[str, tuple[str, ...]]:
        """The columns that could put people in groups, with their groups."""
        columns = data.variables.get_columns() if (data := self.data()) else []
        few = (column for column in columns if column.n_unique() <= 2 * MOST_GROUPS and not is_total(column.name))
        return {column.name: groups for column in few if 2 <= len(groups := as_categories(column)[0]) <= MOST_GROUPS}

    def _to_analyze(self) -> tuple[Any, ...] | None:
        data, source = self.data(), self.source()
        return (data, source.title, self.settings()) if data and source else None


def _read(source: Source, edits: tuple[Edit, ...]) -> Reading:
    data = as_read = ogive.read(source.path, **{**source.options, "key": source.key})
    for _, method, item, key in edits:
        try:
            data = getattr(data, method)([item] if key is None else {item: key})
        except InputError as error:
            raise InputError(
                "A change could not be made. " + error.message + " Undo it on the Overview page."
            ) from None
    return Reading(source, as_read, data)


def _analyze(data: Responses, title: str, settings: dict[str, Any]) -> Analysis:
    return ogive.analyze(data, title=title, **settings)
