"""The commands that analyse a whole test."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import ogive
from ogive.cli.console import progress, say
from ogive.cli.reading import Criterion, Group, PassMark, Reference, Source, reads_answers
from ogive.errors import no_such_file
from ogive.files import write_whole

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
    source.options["scales"] = scales
    data = source.read()
    with progress():
        analysis = ogive.analyze(
            data, model=model, group=group, reference=reference, criterion=criterion, pass_mark=pass_mark
        )
        written = analysis.save(output)
    _conclude(analysis, output, written)


def demo(output: Folder = Path("ogive-demo")) -> None:
    """Simulate a multiple-choice exam, and analyse it."""
    from ogive.analyses.examples import EXAMPLES, example

    exam, answers, key = example("exam"), output / "simulated-answers.csv", output / "simulated-key.csv"
    assert exam.key is not None
    write_whole({answers: exam.answers.write_csv(), key: exam.key.write_csv()})
    say(
        "This exam is simulated, with a few flaws planted. The same command for your own files is:\n  ogive "
        f"analyze {answers} --key {key} --group class -o {output}\n"
    )
    with progress():
        analysis = ogive.analyze(ogive.read(answers, key=key), group="class", title=EXAMPLES["exam"])
        written = analysis.save(output)
    _conclude(analysis, output, written)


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


def _conclude(analysis: "Analysis", folder: Path, written: list[Path]) -> None:
    from ogive.report.analysis import OUTPUTS

    say("\n".join(analysis.conclusions))
    say(f"\nWrote {folder / 'report.html'}, and beside it {', '.join(path.name for path in written[1:])}.")
    names = {path.name for path in (*written, *analysis.data.sources)}
    if stale := sorted(
        path.name for path in folder.expanduser().iterdir() if OUTPUTS.fullmatch(path.name) and path.name not in names
    ):
        say(f"Left from an earlier run, and not part of this one: {', '.join(stale)}.")
