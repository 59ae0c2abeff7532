"""What a reader of parameters finds."""

from collections.abc import Sequence
from dataclasses import dataclass

from ogive.analyses.irt.groups import Group


@dataclass(frozen=True)
class FileItem:
    """In slope-intercept form, and the file's own metric. An item with no estimate has no intercepts."""

    name: str
    slope: float
    intercepts: Sequence[float]
    c: float = 0.0
    d: float = 1.0
    model: str = "graded"
    """Where the intercepts do not show it."""


@dataclass(frozen=True)
class ParameterFile:
    entries: list[FileItem]
    program: str | None
    """The program that wrote it, where that settles the metric as logistic."""
    notes: Sequence[str] = ()
    groups: tuple[Group, ...] = ()
