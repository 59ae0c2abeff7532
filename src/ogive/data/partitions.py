"""Answers in a folder of Parquet files, each read where it is worked on, by the workers of a Dask cluster."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ogive.data.item import Coded, Item
from ogive.data.marking import BLANK
from ogive.data.options import Options, method_taking
from ogive.data.responses import Responses, read
from ogive.data.weights import Weights
from ogive.errors import InputError
from ogive.files import PathLike
from ogive.messages import Message
from ogive.wording import counted, listing

_Result = TypeVar("_Result")


class Partitions:
    """A folder of Parquet files with the same columns and a row for each person. The options are those of `read`.

    Give it as the data, with a Dask `client`, to `classical`, `calibrate` or `ItemBank.score`. Every worker must see
    the folder at the same path. The layout is always wide, and there are no sampling weights.

    >>> ogive.classical(ogive.Partitions("answers/", id="student"), client=client)  # doctest: +SKIP
    """

    @method_taking(Options)
    def __init__(self, folder: PathLike, **options: Any) -> None:
        self.paths = sorted(Path(folder).expanduser().resolve().rglob("*.parquet"))
        if not self.paths:
            raise InputError(f"{folder} is not a folder with .parquet files in it.")
        if options.get("weights") is not None or not isinstance(options.get("frequencies"), str | None):
            raise InputError(Message("On a cluster there are no sampling weights, and {frequencies} names a column."))
        self.sources = list(self.paths)
        """The files that no output may overwrite."""
        if isinstance(key := options.get("key"), str | os.PathLike) and Path(key).is_file():
            options["key"] = Path(key).resolve()
            self.sources.append(options["key"])
        self.options = options | {"layout": "wide"}


@dataclass(frozen=True)
class Cluster:
    """A Dask client, with the files that its workers read and the options that they read them by."""

    client: Any
    paths: Sequence[Path]
    options: dict[str, Any]

    @classmethod
    def of(cls, data: object, client: Any) -> "Cluster":
        """The first file settles which columns are items, so that the others cannot be read differently."""
        data = Partitions(data) if isinstance(data, str | os.PathLike) else data
        if not isinstance(data, Partitions) or not hasattr(client, "submit"):
            template = "{client} takes a dask.distributed Client, and goes with a folder of Parquet files."
            raise InputError(Message(template))
        first = cls(client, data.paths[:1], data.options).gathered(attrgetter("items"))[0]
        return cls(client, data.paths, data.options | {"items": first})

    def held(self, work: Callable[..., Any], *arguments: Any) -> list[Any]:
        """Futures of `work(responses, *arguments)` for each file. If a worker dies, Dask makes them again."""
        task = _Task(self.options, work, arguments)
        return [self.client.submit(task, path, pure=False) for path in self.paths]

    def gathered(self, work: Callable[..., _Result], *arguments: Any) -> list[_Result]:
        return list(self.client.gather(self.held(work, *arguments)))

    def pooled(self) -> Responses:
        """Items with everyone's counts, but nobody's answers."""
        parts = self.gathered(summary)
        items = [_pooled(copies) for copies in zip(*(items for items, _, _ in parts), strict=True)]
        everyone = Weights(1, np.array([float(sum(people for _, people, _ in parts))]))
        notes = [f"Read {counted(len(parts), 'file')} on a cluster. Of the first:", *parts[0][2]]
        return Responses.of(items, everyone, notes)


@dataclass(frozen=True)
class _Task:
    """The work on one file, wrapped up because Dask searches plain arguments for tasks of its own."""

    options: dict[str, Any]
    work: Callable[..., Any]
    arguments: tuple[Any, ...]

    def __call__(self, path: Path) -> Any:
        return self.work(read(path, **self.options), *self.arguments)


def summary(data: Responses) -> tuple[list[Item], int, tuple[str, ...]]:
    return ([_with_counts_only(item, item.counts) for item in data.columns], data.totals.people, data.notes)


def _with_counts_only(item: Item, counts: Any) -> Item:
    """The item with a row for each option, weighted by the number who gave it, in place of people's answers."""
    size = len(counts)
    answers = Coded(slice(None), np.arange(size), size)
    return replace(item, unreached=None, answers=answers, counts=counts, _weights=Weights(size, 1.0 * counts))


def _pooled(parts: Sequence[Item]) -> Item:
    first = parts[0]
    if len(mirrors := {item.mirror for item in parts if item.size}) > 1:
        raise InputError(
            f"The files give {first.name!r} different scales to reverse ({listing(mirrors)}). "
            + Message("Give its ends in {reverse}.")
        )
    counts: dict[tuple[float, str], float] = {}
    for item in parts:
        for option, points, count in zip(item.options, item.points.tolist(), item.counts.tolist(), strict=True):
            counts[points, option] = counts.get((points, option), 0) + count
    order = sorted(counts, key=lambda pair: pair if first.key is None else (pair[1] == BLANK, pair[1]))
    merged = replace(first, points=np.array([pair[0] for pair in order]), written=tuple(pair[1] for pair in order))
    return _with_counts_only(merged, np.array([counts[pair] for pair in order]))
