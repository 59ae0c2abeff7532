"""The commands that analyse a whole test."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import ogive
from ogive.cli.console import progress, say, say_moved
from ogive.cli.reading import Criterion, Group, PassMark, Reference, Source, reads_answers
from ogive.errors import no_such_file
from ogive.report.outputs import require_folder_name, save_folder

if TYPE_CHECKING:
    from ogive.report.analysis import Analysis

Folder = Annotated[Path, Option("--output", "-o", help="The folder to write to.")]


@reads_answers
def analyze(
    source: Source,
    output: Folder = Path("ogive-results"),
    group: Group = None,
    reference: Reference = None,
    scales: Annotated[Path | None, Option(help="A file of subscales, with the columns item and scale.")] = None,
    criterion: Criterion = None,
    pass_mark: PassMark = None,
    model: Annotated[str | None, Option(help="The IRT model; chosen from the data by default.")] = None,
) -> None:
    """Analyse a test, and write a report with its tables."""
    require_folder_name(output)
    source.options["scales"] = scales
    data = source.read()
    with progress():
        analysis = ogive.analyze(
            data, model=model, group=group, reference=reference, criterion=criterion, pass_mark=pass_mark
        )
        files = analysis.files()
    _conclude(analysis, output, files)


def demo(output: Folder = Path("ogive-demo")) -> None:
    """Simulate a multiple-choice exam, and analyse it."""
    from ogive.analyses.examples import EXAMPLES, example

    require_folder_name(output)
    exam, answers, key = example("exam"), "simulated-answers.csv", "simulated-key.csv"
    assert exam.key is not None
    simulated = {answers: exam.answers.write_csv(), key: exam.key.write_csv()}
    say(
        "This exam is simulated, with a few flaws planted. The same command for your own files is:\n  ogive "
        f"analyze {output / answers} --key {output / key} --group class -o {output}\n"
    )
    with TemporaryDirectory() as scratch, progress():  # the output folder gets all of its files at once, or none
        save_folder(Path(scratch), simulated, ())
        data = ogive.read(Path(scratch, answers), key=Path(scratch, key))
        analysis = ogive.analyze(data, group="class", title=EXAMPLES["exam"])
        files = analysis.files()
    _conclude(analysis, output, files | simulated)


def app(
    file: Annotated[Path | None, Argument(help="A file of answers to start with.", show_default=False)] = None,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="The port; any free one by default.")] = 0,
    browser: Annotated[bool, Option(help="Open the app in your browser.")] = True,
) -> None:
    """Start the app, for analysis without code."""
    if file is not None and not file.is_file():
        raise no_such_file(file)
    from ogive.app.serving import serve

    serve(file, host, port, browser=browser, tell=say)


def _conclude(analysis: "Analysis", folder: Path, files: Mapping[str, str | bytes]) -> None:
    moved = save_folder(folder.expanduser(), files, analysis.data.sources)
    report, *others = files
    for conclusion in analysis.conclusions:
        say(conclusion)
    say(f"\nWrote {folder / report}, and beside it {', '.join(others)}.")
    say_moved(moved)
