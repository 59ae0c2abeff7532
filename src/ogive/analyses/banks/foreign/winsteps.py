"""Winsteps's IFILE, in fixed width.

It records neither its unit (USCALE), its origin (UMEAN) nor the items' categories, so these are tested against its
other columns. In logits, a right-or-wrong item that a share p of n people got right has a standard error of at least
1 / sqrt(n p (1 - p)), which it reaches if they all have the same ability. Even a very wide group does not double that.
"""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ogive.analyses.banks.foreign.parameter_file import FileItem, ParameterFile
from ogive.arrays import Floats
from ogive.errors import InputError
from ogive.wording import listing

_ESTIMATED, _LOWEST_MEASURED = 1, -1
"""Statuses. Higher ones are anchored items; 0 and -1 are extreme; lower ones are deleted or inestimable."""
_LARGEST_LOGIT, _FARTHEST_MEAN, _ROUNDING = 25, 3, 0.005
_IN_LOGITS = "For logits, write it from Winsteps with USCALE=1 and UMEAN=0."
_RATINGS = "An IFILE has no thresholds: give a table of b1, b2 and so on for ratings."


def read(path: Path, lines: list[str]) -> ParameterFile | None:
    header = re.compile(r"[; ]*ENTRY +MEASURE .*?\b(NAME)", re.IGNORECASE)
    top, match = next(((at, hit) for at, line in enumerate(lines[:8]) if (hit := header.match(line))), (0, None))
    if match is None:
        return None
    headings, body = lines[top].lstrip("; ").upper().split(), lines[top + 1 :]
    rows = [dict(zip(headings, line.lstrip("; ").split(), strict=False)) for line in body]
    names = np.array([line[match.start(1) :].strip() or row["ENTRY"] for line, row in zip(body, rows, strict=True)])

    def column(*wanted: str, absent: float = np.nan) -> Floats:
        heading = next((name for name in wanted if name in headings), None)
        return np.array([float(row[heading]) if heading else absent for row in rows])

    measures = column("MEASURE")
    statuses = column(*(name for name in headings if name.startswith("ST")), absent=_ESTIMATED)
    counts, scores, errors = column("COUNT"), column("SCORE"), column("MODLSE", "ERROR", "REALSE")
    measured = statuses >= _LOWEST_MEASURED
    if (ratings := measured & (scores > counts)).any():
        raise InputError(f"In {path}, {listing(names[ratings].tolist())} cannot be right-or-wrong. {_RATINGS}")
    if (free := (statuses == _ESTIMATED) & (scores > 0) & (scores < counts)).any():
        shares = scores[free] / counts[free]
        _require_binary_logits(path, names[free], measures[free], errors[free], counts[free], shares)
    if measured.any() and (
        np.abs(measures[measured]).max() > _LARGEST_LOGIT
        or (statuses.max() <= _ESTIMATED and abs(measures[measured].mean()) > _FARTHEST_MEAN)
    ):
        raise InputError(f"The measures in {path} are not logits around 0. {_IN_LOGITS}")
    notes = [
        f"{what}: {listing(names[which].tolist())}."
        for what, which in (
            ("Extreme items, which keep the nominal measures that Winsteps gave them", measured & (statuses < 1)),
            ("Deleted or inestimable in Winsteps, and so without parameters", ~measured),
        )
        if which.any()
    ]
    entries = [
        FileItem(name, 1, [-measure] if known else [], model="rasch")
        for name, measure, known in zip(names.tolist(), measures, measured, strict=True)
    ]
    return ParameterFile(entries, "Winsteps", notes)


def _require_binary_logits(
    path: Path, names: NDArray[np.str_], measures: Floats, errors: Floats, counts: Floats, shares: Floats
) -> None:
    if len(names) > 2 and np.ptp(measures) * np.ptp(shares) > 0 and np.corrcoef(measures, shares)[0, 1] > 0.9:
        raise InputError(
            f"In {path}, the measures rise with the scores, so they are not difficulties. It may be a file of people "
            "(PFILE), or have a negative USCALE."
        )
    least_errors = (counts * shares * (1 - shares)) ** -0.5
    if np.median((errors - _ROUNDING) / least_errors) > 2:
        raise InputError(f"The standard errors in {path} show that its measures are not in logits. {_IN_LOGITS}")
    if (precise := errors + _ROUNDING < 0.9 * least_errors).any():
        raise InputError(
            f"In {path}, the standard errors of {listing(names[precise].tolist())} are too small for right-or-wrong "
            f"items in logits. They are ratings, or rescaled. {_RATINGS} {_IN_LOGITS}"
        )
