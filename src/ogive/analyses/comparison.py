"""`compare`: which of several models of the same answers to prefer."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from ogive.analyses.fit import Fit, Method, criteria, for_all_items
from ogive.analyses.nesting import nesting
from ogive.analyses.result import tidy
from ogive.analyses.statuses import OK, NoTest, Status
from ogive.analyses.uncertainty import chi_square_p
from ogive.arrays import Floats
from ogive.errors import InputError, choice
from ogive.messages import Message
from ogive.models.family import Shape
from ogive.wording import listing

_NO_FIGURES = math.nan, math.nan, math.nan  # the statistic, df and p of a test that was not made


def compare(*fits: Fit, table: str = "test", names: Iterable[str] | None = None) -> pl.DataFrame:
    """AIC and BIC of each fit, and its likelihood-ratio test against the one before.

    table
        "test" for all items together. For regressions, "items" has a row for each item and model, and "preferred" a
        row for each item, with the model that AIC and BIC choose.
    names
        What to call each fit.

    Columns: model, parameters, loglik, aic, bic, statistic, df, p, status. Where the test would not hold its level, p
    is null and the status says why. "items" also has item and n. "preferred" has item, by_aic, aic_margin, by_bic and
    bic_margin, where a margin is how far behind the next model is.

    >>> random = np.random.default_rng(0)
    >>> scores = (random.normal(size=(500, 1)) > random.logistic(size=(500, 8))).astype(int)  # simulated
    >>> ogive.compare(ogive.calibrate(scores, "rasch"), ogive.calibrate(scores, "2pl"))["df"].to_list()
    [None, 7]
    """
    table = choice("table", table, ("test", "items", "preferred"))
    if len(fits) < 2 or not all(isinstance(fit, Fit) for fit in fits):
        raise InputError("compare takes two or more results of regress or calibrate, as in compare(one, other).")
    for other in fits[1:]:
        _require_comparable(fits[0], other)
    labels = labels_of(fits) if names is None else list(map(str, names))
    if len(set(labels)) != len(fits) or len(labels) != len(fits):
        raise InputError(Message("{names} must give each of the {} fits a name of its own.", len(fits)))
    if table == "test":
        return _whole(fits, labels)
    if fits[0].hypothesis.method is Method.CALIBRATION:
        raise InputError("A calibration's likelihood does not split by item. Use item_fit(), or compare regressions.")
    items = _by_item(fits, labels)
    return items if table == "items" else _preferred(items)


def _whole(fits: Sequence[Fit], labels: list[str]) -> pl.DataFrame:
    tests = [(*_NO_FIGURES, OK if fits[0].converged else Status.NOT_CONVERGED)]
    for pair in pairwise(fits):
        small, large = sorted(pair, key=lambda fit: fit.free_parameters)
        holds, on_edge = nesting(small.hypothesis, large.hypothesis, jointly=True)
        obstacle = _obstacle(small, large) or (None if small.converged and large.converged else NoTest.NOT_CONVERGED)
        gain = large.highest_loglik - small.highest_loglik
        df = large.free_parameters - small.free_parameters
        tests.append(_test(gain, df, bool(holds.all()), bool(on_edge.any()), obstacle))
    logliks, counts = np.array([fit.highest_loglik for fit in fits]), np.array([fit.free_parameters for fit in fits])
    aic, bic = criteria(logliks, counts, np.array([fit.sample_size for fit in fits]))
    return _with_tests(tidy(model=labels, parameters=counts, loglik=logliks, aic=aic, bic=bic), tests)


def _by_item(fits: Sequence[Fit], labels: list[str]) -> pl.DataFrame:
    tables = [fit.by_item().drop("r_squared") for fit in fits]
    tests = [[(*_NO_FIGURES, status) for status in fits[0].statuses]]
    for (one, before), (other, after) in pairwise(zip(fits, tables, strict=True)):
        dfs = (after["parameters"] - before["parameters"]).to_numpy()
        gains = np.sign(dfs) * (after["loglik"] - before["loglik"]).to_numpy()
        known, first, second = one.curves.known, one.hypothesis, other.hypothesis
        up, down = nesting(first, second, jointly=False), nesting(second, first, jointly=False)
        holds, on_edge = (for_all_items(flags, known) for flags in np.where(dfs[known] > 0, up, down))
        shares = for_all_items(first.constraints.linked | second.constraints.linked, known).tolist()
        obstacles = [_obstacle(one, other) or (NoTest.SHARED_PARAMETER if shared else None) for shared in shares]
        rows = zip(other.statuses, gains, np.abs(dfs), holds, on_edge, obstacles, strict=True)
        tests.append([(*_NO_FIGURES, status) if math.isnan(row[0]) else _test(*row) for status, *row in rows])
    parts = [
        _with_tests(table.drop("status").with_columns(model=pl.lit(label)), rows).with_row_index()
        for table, label, rows in zip(tables, labels, tests, strict=True)
    ]
    return pl.concat(parts).sort("index", maintain_order=True).drop("index")


def _preferred(items: pl.DataFrame) -> pl.DataFrame:
    """The margin is how far behind the next model is. Under 2, there is little to choose."""
    figures = []
    for name in ("aic", "bic"):
        figures.append(pl.col("model").filter(pl.col(name) == pl.min(name)).first().alias(f"by_{name}"))
        figures.append((pl.col(name).sort().get(1) - pl.min(name)).alias(f"{name}_margin"))
    return items.group_by("item", maintain_order=True).agg(figures)


def _test(gain: float, df: int, holds: bool, on_edge: bool, obstacle: str | None) -> tuple[float, float, float, str]:
    if not holds or not df:
        return *_NO_FIGURES, NoTest.SAME_MODEL if holds else NoTest.NOT_NESTED
    obstacle = NoTest.ON_BOUNDARY if on_edge else obstacle or (NoTest.LARGER_FITS_WORSE if gain < -1e-4 else None)
    statistic = 2 * max(gain, 0.0)
    return statistic, df, math.nan if obstacle else float(chi_square_p(statistic, df)), obstacle or OK


def _with_tests(table: pl.DataFrame, tests: Sequence[tuple[float, float, float, str]]) -> pl.DataFrame:
    figures: Floats = np.array([test[:3] for test in tests], float)
    columns = dict(zip(("statistic", "df", "p"), figures.T, strict=True)) | {"status": [test[3] for test in tests]}
    return table.hstack(tidy(**columns).cast({"df": pl.Int64}))


def _obstacle(one: Fit, other: Fit) -> str | None:
    return one.hypothesis.obstacle or other.hypothesis.obstacle


def labels_of(fits: Sequence[Fit]) -> list[str]:
    labels = []
    for fit in fits:
        models = fit.hypothesis.curves.models
        groups = fit.hypothesis.method is Method.CALIBRATION and np.asarray(fit.hypothesis.persons).max() > 0
        kinds = dict.fromkeys(each.model.label for each in models)
        labels.append(" + ".join(["/".join(kinds), *models[0].covariates, *(["groups"] if groups else [])]))
    return [f"{label} ({place})" if labels.count(label) > 1 else label for place, label in enumerate(labels, 1)]


def _require_comparable(one: Fit, other: Fit) -> None:
    first, second = one.hypothesis, other.hypothesis
    if first.method != second.method:
        raise InputError(f"Fits by different methods ({first.method}, {second.method}) cannot be ranked.")
    same_answers = first.curves.names == second.curves.names and all(
        a is b or (a.repeats(b) and np.array_equal(a.counts, b.counts))
        for a, b in zip(first.answers, second.answers, strict=False)
    )
    if not same_answers:
        raise InputError("These fits are of different data (items, people or scores), so they cannot be ranked.")
    pairs = zip(first.curves.models, second.curves.models, strict=True)
    unlike = [
        a.name
        for a, b in pairs
        if (a.family.shape is Shape.CONTINUOUS) != (b.family.shape is Shape.CONTINUOUS)
        or ((a.options or b.options) and len(a.points) != len(b.points))
    ]
    if unlike:
        raise InputError(
            f"These fits treat {listing(unlike)} as different data (scores, options or measurements), so they "
            "cannot be ranked."
        )
    if first.method is not Method.CALIBRATION and not _same(first.persons, second.persons):
        raise InputError("These fits are on different measures of ability, so they cannot be ranked.")


def _same(one: Floats | None, other: Floats | None) -> bool:
    if one is None or other is None:
        return one is other
    return one.shape == other.shape and np.allclose(one, other)
