"""Work on a thread, with progress and a way to stop it.

Shiny runs all visitors' reactions on one loop, so none may be slow.
"""

import asyncio
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from htmltools import Tag, TagChild
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from ogive.analyses.examination import logged_bug
from ogive.app.fields import with_fields
from ogive.errors import InputError
from ogive.progress import Stopped, listening, stoppable

_Result = TypeVar("_Result")
Arguments = Callable[[], tuple[Any, ...] | None]


class Job(Generic[_Result]):
    """Runs `work(*arguments())` whenever the arguments change while it is `wanted`. The latest run wins."""

    def __init__(
        self, name: str, work: Callable[..., _Result], arguments: Arguments, wanted: Callable[[], bool]
    ) -> None:
        self.result: reactive.Value[_Result | None] = reactive.Value(None)
        self.seen = reactive.Value(False)
        """Whether it has had a result, even one that is now out of date."""
        self.error: reactive.Value[InputError | None] = reactive.Value(None)
        self.running, self.stopped = reactive.Value(False), reactive.Value(False)
        self.progress, self._work, self._stop = ("Working", 0.0), work, threading.Event()
        self._given: tuple[Any, ...] | None = None
        self._task: asyncio.Task[None] | None = None
        _status_server(name, self)

        @reactive.effect
        def _() -> None:
            given = arguments()
            if given != self._given:
                # What is out of date is cleared, and is not made again until it is to be seen.
                self._given = given if wanted() else None
                self.start()

    def start(self) -> None:
        self.halt()
        self._stop, self.progress = threading.Event(), ("Working", 0.0)
        self.running.set(self._given is not None)
        self.stopped.set(False)
        if self._given is None:
            self._finish(None, None)
        else:
            self._task = asyncio.create_task(self._run(self._given, self._stop))

    def halt(self) -> None:
        self._stop.set()

    def cancel(self) -> None:
        self.halt()
        self._finish(None, None)
        self.stopped.set(True)

    async def _run(self, given: tuple[Any, ...], stop: threading.Event) -> None:
        def work() -> _Result:
            with stoppable(stop), listening(lambda stage, share: setattr(self, "progress", (stage, share))):
                return self._work(*given)

        result, problem = None, None
        try:
            result = await asyncio.to_thread(work)
        except Stopped:
            return
        except InputError as error:
            problem = error
        except Exception as error:
            problem = InputError(f"This could not be done: {logged_bug('A page', error)}")
        async with reactive.lock():
            if not stop.is_set():
                self._finish(result, problem)
                await reactive.flush()

    def _finish(self, result: _Result | None, problem: InputError | None) -> None:
        if result is not None:
            self.seen.set(True)
        self.result.set(result)
        self.error.set(problem)
        self.running.set(False)


@module.ui
def status() -> Tag:
    return ui.div(ui.output_ui("state"), class_="status", role="status")


@module.server
def _status_server(input: Inputs, output: Outputs, session: Session, job: Job[Any]) -> None:
    session.on_ended(job.halt)

    @render.ui
    def state() -> TagChild:
        if job.running():
            return ui.div(
                ui.output_ui("bar"), ui.input_action_button("cancel", "Cancel", class_="btn-sm"), class_="working"
            )
        if job.stopped():
            return ui.div("Stopped. ", ui.input_action_button("again", "Start again", class_="btn-sm"), class_="notice")
        return ui.div(with_fields(error.message), class_="problem", role="alert") if (error := job.error()) else None

    @render.ui
    def bar() -> TagChild:
        if not job.running():
            return None
        reactive.invalidate_later(0.4)
        return ui.tags.label(job.progress[0], ui.tags.progress(value=job.progress[1], max=1))

    reactive.effect(reactive.event(input.cancel)(job.cancel))
    reactive.effect(reactive.event(input.again)(job.start))
