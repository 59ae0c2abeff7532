"""The commands that work from item banks."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import ogive
from ogive.cli.console import deliver, progress, say
from ogive.cli.reading import BankKey, Output, Scheduler, Source, listed, reads_answers

if TYPE_CHECKING:
    import polars as pl

_BANK = "A saved bank, or another program's parameters."
Scale = Annotated[float | None, Option(help="A parameter table's metric: 1 or 1.7.")]
Model = Annotated[
    str | None, Option(help="A parameter table's model, where it does not show it: rasch, graded or gpcm.")
]
Lowest = Annotated[float | None, Option(help="A parameter table's lowest rating.")]


@reads_answers
def score(
    source: Source,
    bank: Annotated[Path, Option(help=_BANK)],
    output: Output = None,
    method: Annotated[str, Option(help="eap, map, ml, wle or sum.")] = "eap",
    bank_key: BankKey = True,
    scale: Scale = None,
    model: Model = None,
    lowest: Lowest = None,
    scheduler: Scheduler = None,
) -> None:
    """Score people against an item bank. Without -o, the table is printed as CSV."""
    from ogive.analyses.statuses import OK

    items = ogive.ItemBank.read(bank, scale=scale, model=model, lowest=lowest)
    items = items if bank_key else items.without_key()
    with source.opened(scheduler, aside=output is None, bank=items) as (data, client, inputs), progress():
        scores = items.score(data, method, client=client)
    for status, count in scores["status"].value_counts(sort=True).rows():
        if status != OK:
            say(f"Status of {count:,}: {status}", error=output is None)
    _table(output, "scores.csv", scores, [*inputs, bank])


def link(
    new: Annotated[Path, Argument(help="The bank to move.")],
    base: Annotated[Path, Argument(help="The bank whose scale is kept.")],
    output: Output = None,
    method: Annotated[str, Option(help="stocking-lord, haebara, mean-mean or mean-sigma.")] = "stocking-lord",
    items: Annotated[str | None, Option(help="The common items to use, where not all.")] = None,
    keep_drifting: Annotated[bool, Option(help="Keep drifting items in the link.")] = False,
    scale: Scale = None,
    model: Model = None,
    lowest: Lowest = None,
) -> None:
    """Put one bank on another's scale, and equate their totals."""
    options: dict[str, Any] = {"scale": scale, "model": model, "lowest": lowest}
    banks = (ogive.ItemBank.read(path, **({} if path.suffix.lower() == ".json" else options)) for path in (new, base))
    result = ogive.link(next(banks), next(banks), method, items=listed(items), keep_drifting=keep_drifting)
    say(result)
    tables = {
        "equating.csv": result.equating_table(),
        "constants.csv": result.constants,
        "common_items.csv": result.items,
    }
    deliver(output, {"bank.json": result.bank.to_json(), **tables}, [new, base])


def simulate(
    bank: Annotated[Path, Argument(help=_BANK)],
    persons: Annotated[int, Option("--persons", "-n", help="How many people.")] = 1000,
    output: Output = None,
    seed: Annotated[int | None, Option(min=0, help="The same seed gives the same answers.")] = None,
    scale: Scale = None,
    model: Model = None,
    lowest: Lowest = None,
) -> None:
    """Simulate answers from an item bank. Without -o, the table is printed as CSV."""
    data = ogive.ItemBank.read(bank, scale=scale, model=model, lowest=lowest).simulate(persons, seed=seed)
    _table(output, "simulated.csv", data.to_frame(), [bank])


def _table(output: Path | None, name: str, table: "pl.DataFrame", inputs: list[Path]) -> None:
    from ogive.report.tables import as_csv

    if output is None:
        print(as_csv(table), end="")
    deliver(output, {name: table}, inputs)
