"""The options that commands share. Most say how to read a file of answers."""

import functools
import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import ogive
from ogive.cli.console import ONE_FILE, say
from ogive.errors import InputError
from ogive.report.outputs import FILE_ENDINGS
from ogive.wording import between_commas


def _writable(output: Path | None) -> Path | None:
    if output and FILE_ENDINGS.fullmatch(output.suffix) and output.suffix.lower() not in ONE_FILE:
        raise InputError(f"Cannot write {output}: -o takes a folder, or a file whose name ends in .csv or .json.")
    return output


Output = Annotated[
    Path | None, Option("--output", "-o", callback=_writable, help="The folder to write to, or one .csv or .json file.")
]
Group = Annotated[str | None, Option(help="The column that holds people's groups.")]
Reference = Annotated[
    str | None,
    Option(help="The reference group; by default the first in sorted order (for fairness, if large enough)."),
]
BankKey = Annotated[bool, Option(help="Mark answers by the bank's key, and refuse a key that differs from it.")]
Criterion = Annotated[str | None, Option(help="A column to correlate the total with.")]
PassMark = Annotated[float | None, Option(help="The lowest total that passes.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler; FILE is then a folder of Parquet files.")
]

if TYPE_CHECKING:
    from ogive.analyses.banks.bank import ItemBank
    from ogive.data.responses import Responses


def listed(text: str | None) -> list[str] | None:
    return None if text is None else between_commas(text)


def pairs(texts: list[str] | None, option: str) -> dict[str, str]:
    if wrong := [text for text in texts or () if "=" not in text]:
        raise InputError(f"{option} takes NAME=VALUE, not {wrong[0]!r}.")
    return {name.strip(): value.strip() for name, _, value in (text.rpartition("=") for text in texts or ())}


def numbers(text: str, option: str, count: int | None = None) -> list[float]:
    with suppress(ValueError):
        values = list(map(float, between_commas(text)))
        if values and count in (None, len(values)):
            return values
    wanted = "one number" if count == 1 else f"{count or 'some'} numbers with commas between them"
    raise InputError(f"{option} takes {wanted}, not {text!r}.")


def numbers_by_name(texts: list[str] | None, option: str) -> dict[str, float]:
    return {name: numbers(value, option, 1)[0] for name, value in pairs(texts, option).items()}


def _choices(
    file: Annotated[
        Path, Argument(help="The answers: a table, a workbook, an export or a folder of logs.", show_default=False)
    ],
    key: Annotated[str | None, Option(help="The right answers: a file, a sheet, DBAD, or Q1=D,Q2=B.")] = None,
    rekey: Annotated[
        list[str] | None, Option(metavar="ITEM=KEY", help="Correct one item's key. May be repeated.")
    ] = None,
    points: Annotated[
        str | None, Option(help="What items are worth: one number, one for each, or Q3=2,Essay=10.")
    ] = None,
    items: Annotated[str | None, Option(help="The items' columns, with commas between them.")] = None,
    also_items: Annotated[str | None, Option(help="Columns that are items, beside those that are worked out.")] = None,
    not_items: Annotated[str | None, Option(help="Columns that are no items.")] = None,
    id: Annotated[str | None, Option(help="The column of people's ids.")] = None,
    missing: Annotated[str | None, Option(help="Values that mean no score, or 'none'.")] = None,
    zero: Annotated[str | None, Option(help="Words among marks that score 0.")] = None,
    not_people: Annotated[str | None, Option(help="The labels of rows that are no people, or 'none'.")] = None,
    blank: Annotated[str | None, Option(help="Whether a blank is 'wrong' or 'missing'.")] = None,
    levels: Annotated[str | None, Option(help="Ratings in words, from lowest to highest.")] = None,
    reverse: Annotated[str | None, Option(help="Items worded in reverse; R3=1:5 gives a scale's ends.")] = None,
    frequencies: Annotated[str | None, Option(help="The column of how many people each row stands for.")] = None,
    weights: Annotated[str | None, Option(help="The column of sampling weights.")] = None,
    layout: Annotated[str | None, Option(help="wide, long or transposed.")] = None,
    item: Annotated[str | None, Option(help="A long file's column of item names.")] = None,
    response: Annotated[str | None, Option(help="A long file's column of answers.")] = None,
    attempt: Annotated[str | None, Option(help="Of several attempts: first, last or all.")] = None,
    version: Annotated[
        str | None, Option(help="The one version of the exam to read; or 'all', or 'same-order'.")
    ] = None,
    versions: Annotated[Path | None, Option(help="A file with the columns version, position, item and key.")] = None,
    sheet: Annotated[str | None, Option(help="The workbook's sheet.")] = None,
    header: Annotated[bool | None, Option(help="Whether the first row holds names.")] = None,
    encoding: Annotated[str | None, Option(help="A text file's encoding, if it is not worked out rightly.")] = None,
    id_width: Annotated[int | None, Option(help="In a scanner file, the characters before the answers.")] = None,
) -> dict[str, Any]:
    """Its parameters are the flags for reading a file. It gives them as the options of `ogive.read`."""
    given = dict(locals())
    lists = "items", "also_items", "not_items", "not_people", "missing", "zero", "levels", "reverse"
    given |= {name: listed(given[name]) for name in lists}
    if any("=" in name for name in given["reverse"] or ()):
        ends = (name.partition("=") for name in given["reverse"])
        given["reverse"] = {
            name: numbers(span.replace(":", ","), "--reverse") if span else None for name, _, span in ends
        }
    if key and "=" in key and not os.path.exists(key):  # noqa: PTH110
        given["key"] = pairs(listed(key), "--key")
    if points and "=" in points:
        given["points"] = numbers_by_name(listed(points), "--points")
    elif points is not None:
        given["points"] = worth[0] if len(worth := numbers(points, "--points")) == 1 else worth
    given |= {name: [] for name in ("missing", "not_people") if given[name] == ["none"]}
    return {name: value for name, value in given.items() if value is not None}


class Source:
    """The file and the choices on how to read it. A command reads it when it is ready to."""

    def __init__(self, choices: dict[str, Any]) -> None:
        self.path: Path = choices.pop("file")
        self.rekeys, self.options = pairs(choices.pop("rekey", None), "--rekey"), choices

    def read(self, *, aside: bool = False, bank: "ItemBank | None" = None) -> "Responses":
        """Read the file, and print how it was read: with `aside`, on the error stream, to keep the output a table.

        A bank marks raw answers with its key.
        """
        data = (bank.read_answers if bank else ogive.read)(self.path, **self.options)
        data = data.rekeyed(self.rekeys) if self.rekeys else data
        say(repr(data) + "\n", error=aside)
        return data

    @contextmanager
    def opened(
        self, scheduler: str | None, *, aside: bool = False, bank: "ItemBank | None" = None
    ) -> Iterator[tuple[Any, Any, Sequence[Path]]]:
        """The data, the Dask client if there is a scheduler, and the files that must not be overwritten."""
        if scheduler is None:
            yield (data := self.read(aside=aside, bank=bank)), None, data.sources
            return
        if self.rekeys:
            raise InputError("On a cluster, correct the key itself, and leave out --rekey.")
        partitions = ogive.Partitions(self.path, **self.options)
        try:
            from distributed import Client

            client = Client(scheduler, timeout=10)  # type: ignore[no-untyped-call]
        except ImportError:
            raise InputError('A cluster needs Dask. Install it with: pip install "ogive[cluster]"') from None
        except (OSError, ValueError):
            raise InputError(f"No Dask scheduler answers at {scheduler}.") from None
        with client:
            yield partitions, client, partitions.sources


def reads_answers(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, in place of its first parameter, a `Source`."""
    file, *shared = inspect.signature(_choices).parameters.values()
    specific = list(inspect.signature(command).parameters.values())[1:]

    @functools.wraps(command)
    def wrapped(**given: Any) -> None:
        choices = _choices(**{parameter.name: given.pop(parameter.name) for parameter in (file, *shared)})
        command(Source(choices), **given)

    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (file, *specific, *shared)]
    vars(wrapped).update(__signature__=inspect.Signature(parameters))
    wrapped.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapped
