"""The logs of lm-evaluation-harness: a file for each model and task, with a line for each question.

They become a long table with the columns model and item, and one for each metric.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ogive.data.column import Column
from ogive.data.formats import json_lines
from ogive.data.formats.records import TextFile
from ogive.data.frames import cell_text
from ogive.data.table import Table
from ogive.errors import InputError

_FILE_NAME = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT[\d:.-]+")
_WORDINGS = ("question", "problem", "query", "prompt", "goal", "sentence", "ctx", "text", "input")
_NO_METRICS = ("doc_id", "target", "filter", "doc_hash", "prompt_hash", "target_hash")

Log = tuple[str, str, TextFile]
"""A model, a task and their file."""


def read(file: TextFile) -> Table | None:
    return _table(file.path, [(file.path.stem, "", file)]) if _is_log(file) else None


def read_folder(folder: Path, opened: Callable[[Path], TextFile]) -> Table:
    paths = sorted(path for path in folder.rglob("*.jsonl") if not path.name.startswith("."))
    files = list(map(opened, paths))
    if not files:
        raise InputError(f"{folder} is a folder with no logs of lm-evaluation-harness in it. Name a file of answers.")
    if strangers := [file.path for file in files if not _is_log(file)]:
        raise InputError(f"{strangers[0]} is no log of lm-evaluation-harness. Move it out of the folder.")
    as_saved = all(_FILE_NAME.fullmatch(path.stem) for path in paths)
    logs = _by_name(folder, files) if as_saved else _by_content(folder, files)
    several = len({task for _, task, _ in logs}) > 1
    return _table(folder, [(model or folder.resolve().name, task * several, file) for model, task, file in logs])


def _by_name(folder: Path, files: Sequence[TextFile]) -> list[Log]:
    """As the harness saves them: a folder for each model, in which its runs pile up in order of time."""
    tasks = [_FILE_NAME.sub(r"\1", file.path.stem) for file in files]
    side_by_side = len({file.path.parent for file in files}) == 1 and len(set(tasks)) < len(tasks)
    places = [file.path.relative_to(folder) for file in files]
    models = [
        place.stem if side_by_side else "/".join(part for part in place.parts[:-1] if part != task)
        for place, task in zip(places, tasks, strict=True)
    ]
    return list(zip(models, tasks, files, strict=True))


def _by_content(folder: Path, files: Sequence[TextFile]) -> list[Log]:
    """Files that start with the same question are one task. What their names do not share is each one's model."""
    tasks: dict[str, list[TextFile]] = {}
    for file in files:
        first = min((record for _, record in json_lines.records(file)), key=lambda record: str(record.get("doc_id")))
        tasks.setdefault(_wording(first) or repr(first.get("doc")), []).append(file)
    logs = []
    for number, group in enumerate(tasks.values(), 1):
        names = [file.path.relative_to(folder).with_suffix("").as_posix() for file in group]
        parts = [re.split(r"[/_]+", name) for name in names]
        shared = [part for part in parts[0] if len(group) > 1 and all(part in other for other in parts)]
        models = ["_".join(dict.fromkeys(part for part in name if part not in shared)) for name in parts]
        models = models if len(tasks) > 1 and len(set(models) - {""}) == len(names) else names
        logs += [(model, "_".join(shared) or f"task {number}", file) for model, file in zip(models, group, strict=True)]
    return logs


def _is_log(file: TextFile) -> bool:
    return bool(re.match(r"\s*(\[\s*)?\{", file.text)) and '"doc_id"' in file.text and '"filtered_resps"' in file.text


def _table(path: Path, logs: Sequence[Log]) -> Table:
    """The logs as one long table. A question has a line for each filter that its answer went through."""
    scores: dict[tuple[str, str, Path], dict[str, str]] = {}
    texts: dict[str, str] = {}
    offered: dict[Path, set[str]] = {}
    for model, task, file in logs:
        for line, record in json_lines.records(file):
            item, text = f"{task}:{record.get('doc_id')}".lstrip(":"), _wording(record)
            if texts.setdefault(item, text) != text:
                raise InputError(f"{file.path}, line {line}: question {item} is another question in an earlier log.")
            earned, metrics = scores.setdefault((model, item, file.path), {}), _metrics(record)
            if earned.keys() & metrics.keys():
                raise InputError(f"{file.path}, line {line}: question {item} has a second score. Keep one.")
            earned |= metrics
            offered.setdefault(file.path, set()).update(metrics)
    cells = {"model": [answer[0] for answer in scores], "item": [answer[1] for answer in scores]}
    for name in dict.fromkeys(name for earned in scores.values() for name in earned):
        # A log that lacks this metric is scored by its own first.
        column = [
            earned.get(name, "" if name in offered[file] else next(iter(earned.values()), ""))
            for (*_, file), earned in scores.items()
        ]
        if column not in list(cells.values())[2:]:
            cells[name] = column
    if len(cells) == 2:
        raise InputError(f"{path} has no metric that is one number for each question.")
    columns = tuple(Column.of_text(name, texts) for name, texts in cells.items())
    table = Table(columns, True, path).noting("Read as logs of lm-evaluation-harness.")
    return table.with_known(texts=texts, metrics=tuple(cells)[2:])


def _metrics(record: dict[str, Any]) -> dict[str, str]:
    """A record's scores by metric, which older logs do not list. Numbers are text here, as they were parsed."""
    names = record.get("metrics")
    names = names if isinstance(names, list) else [name for name in record if name not in _NO_METRICS]
    suffix = "" if record.get("filter", "none") == "none" else f" ({record['filter']})"
    values = {f"{name}{suffix}": record.get(str(name)) for name in names}
    return {name: cell_text(value) for name, value in values.items() if isinstance(value, str | bool)}


def _wording(record: dict[str, Any]) -> str:
    document = record.get("doc")
    fields = {name.lower(): value for name, value in document.items()} if isinstance(document, dict) else {}
    return next((fields[name] for name in _WORDINGS if isinstance(fields.get(name), str)), "")
