"""Long work announces how far it is. A front may listen, or stop it; the library itself prints nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

Listener = Callable[[str, float], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


class Stopped(BaseException):
    """The user stopped the work. Like an interrupt it is no `Exception`, so code that survives failures lets it by."""


def checkpoint() -> None:
    if (stop := _stop.get()) and stop.is_set():
        raise Stopped


@contextmanager
def stoppable(stop: Event) -> Iterator[None]:
    """Work within raises `Stopped` soon after the event is set."""
    token = _stop.set(stop)
    try:
        yield
    finally:
        _stop.reset(token)


def announce(stage: str, share_done: float) -> None:
    checkpoint()
    if listener := _listener.get():
        listener(stage, share_done)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
