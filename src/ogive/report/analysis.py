"""`analyze`: everything that suits the data, and the folder of files that holds it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from ogive.analyses.examination import Examination, Failure, Settings, examine, logged_bug
from ogive.analyses.model_choice import ModelNames
from ogive.analyses.result import Result
from ogive.data.recipe import call_text
from ogive.data.responses import Responses, as_responses
from ogive.data.scales import ScaleSource
from ogive.errors import InputError
from ogive.files import PathLike
from ogive.messages import Message
from ogive.progress import announce
from ogive.report import summary
from ogive.report.blocks import Document
from ogive.report.outputs import PDF_ERROR, save_folder
from ogive.report.rendering import as_html, as_pdf
from ogive.report.sections import document
from ogive.report.tables import as_csv, as_workbook
from ogive.wording import counted, listing, people


@dataclass(frozen=True, repr=False, eq=False)
class Analysis(Result):
    """What `analyze` returns. With subscales, each of its tables starts with a `scale` column."""

    data: Responses
    tests: tuple[Examination, ...]
    """The whole test, or each subscale."""
    title: str
    settings: Settings

    @cached_property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        warnings = self._of_each(lambda test: filter(None, [test.warning]))
        choices = self._of_each(lambda test: [*test.choices, *test.failure_notes])
        return *warnings, *self.reading, *self.data.changes, *choices

    @property
    def failures(self) -> list[Failure]:
        """The parts that could not be done, each with its `part`, its `cause` and, for a bug, its `traceback`."""
        return [failure for test in self.tests for failure in test.failures]

    @property
    def reading(self) -> list[str]:
        """How the file was read."""
        data = self.data
        scaled = {name for items in self.data.scales.values() for name in items}
        lines = [
            f"Read {people(data.weights.people)} and {counted(len(data.columns), 'item')}: {listing(data.items, 4)}.",
            *(note for note in data.notes if note not in data.changes),
        ]
        if scaled and (loose := [name for name in data.items if name not in scaled]):
            lines.append(f"In no subscale, so not analysed: {listing(loose, 12)}.")
        return lines

    @property
    def items(self) -> pl.DataFrame:
        """The columns of `review` and of `classical`'s items; the IRT `model`, parameters, `irt_status` and fit."""
        return self.tables["items"]

    @property
    def persons(self) -> pl.DataFrame:
        """The columns of `classical`'s persons; then, with an IRT model, the EAP `theta`, its `se` and `irt_status`."""
        return self.tables["persons"]

    @cached_property
    def tables(self) -> dict[str, pl.DataFrame]:
        """By name: "items", "persons", `classical`'s "options" and "test", and any IRT "parameters" and "dif"."""
        parts: dict[str, list[pl.DataFrame]] = {}
        for test in self.tests:
            scale = [pl.lit(test.name).alias("scale")] if test.name else []
            tables = {
                "items": test.items,
                "options": test.statistics.options,
                "persons": test.persons,
                "test": test.statistics.test,
                "parameters": test.estimates,
                "dif": test.dif.items if test.dif else None,
            }
            for name, table in tables.items():
                if table is not None and len(table):
                    parts.setdefault(name, []).append(table.select(*scale, pl.all()))
        return {name: pl.concat(tables, how="diagonal_relaxed") for name, tables in parts.items()}

    @cached_property
    def document(self) -> Document:
        call = call_text("ogive.analyze", ["data"], vars(self.settings) | {"scales": dict(self.data.scales) or None})
        script = f"import ogive\ndata = {self.data.recipe}\n{call}.save('results')"
        return document(self.tests, self.title, self.reading, self.data.changes, script)

    def files(self) -> dict[str, str | bytes]:
        """What `save` writes, by name."""
        contents: dict[str, str | bytes] = {"report.html": as_html(self.document)}
        announce("Writing", 0.1)
        try:
            contents["report.pdf"] = as_pdf(self.document)
        except Exception as error:  # the other files are still worth having
            contents["pdf-error.txt"] = f"{PDF_ERROR}: {logged_bug('The PDF', error)}\n"
        announce("Writing", 0.7)
        contents["tables.xlsx"] = as_workbook(self.tables)
        contents |= {f"{name}.csv": as_csv(table) for name, table in self.tables.items()}
        for number, test in enumerate(self.tests, 1):
            if test.calibration:
                suffix = f"-{number}-" + re.sub(r"\W+", "-", test.name)[:40].strip("-") if test.name else ""
                contents[f"bank{suffix}.json"] = test.calibration.bank.to_json()
        announce("Writing", 1.0)
        return contents

    def save(self, folder: PathLike) -> list[Path]:
        """Write the report, the tables and the bank, and list them. A failure leaves every earlier file as it was.

        An earlier run's bank, and its results that this run does not replace, move to the subfolder `earlier`.
        """
        folder, contents = Path(folder).expanduser(), self.files()
        save_folder(folder, contents, self.data.sources)
        return [folder / name for name in contents]

    def _of_each(self, lines: Callable[[Examination], Iterable[str]]) -> list[str]:
        return [f"{test.name}: " + line if test.name else line for test in self.tests for line in lines(test)]

    @property
    def conclusions(self) -> list[str]:
        """Each test in a few lines, with its gravest findings."""
        return [line for test in self.tests for line in summary.conclusions(test)]

    def _summary(self) -> tuple[str, pl.DataFrame]:
        return "\n".join(self.conclusions), self.tables["test"]


def analyze(
    data: Responses,
    *,
    model: ModelNames = None,
    group: object = None,
    reference: object = None,
    criterion: object = None,
    pass_mark: float | None = None,
    scales: ScaleSource | None = None,
    title: str | None = None,
) -> Analysis:
    """Classical statistics, verdicts, item curves and an IRT calibration, as far as each suits the data.

    model
        The IRT model, where it should not be chosen from the data.
    group, reference
        Groups to check fairness across: see `dif`.
    criterion, pass_mark
        See `classical`.
    scales
        Subscales, each analysed as its own test: a dict of item names, or a file with the columns item and scale.
    title
        Of the report. By default it is the file's name.

    Returns an `Analysis`, with `items`, `persons`, `tables` and `notes`; `save` writes its report. An optional part
    that fails is left out, and listed in `failures`. If the cause is a bug, the logger "ogive" gets its traceback too.

    >>> ogive.analyze(np.tri(9, 4)).persons["total"].to_list()
    [1.0, 2.0, 3.0, 4.0, 4.0, 4.0, 4.0, 4.0, 4.0]
    """
    data = as_responses(data) if scales is None else as_responses(data).with_scales(scales)
    if len(data.scales) > 1 and pass_mark is not None:
        raise InputError(Message("{pass_mark} is for one total, and each subscale has its own. Leave out one of them."))
    if len(data.scales) > 1 and not (model is None or isinstance(model, str)):
        raise InputError(Message("With subscales, {model} takes one name for all items."))
    settings = Settings(model, group, reference, criterion, pass_mark)
    tests = tuple(examine(data.select(items), name, settings) for name, items in data.scales.items())
    title = title or (data.path.name if data.path else "Responses")
    return Analysis(data, tests or (examine(data, None, settings),), title, settings)
