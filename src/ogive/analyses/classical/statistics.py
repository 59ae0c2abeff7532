"""`classical`: the tables of the test, its items, their options and the people."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np
import polars as pl

from ogive.analyses.classical import item_statistics, reliability
from ogive.analyses.classical.bins import score_bins
from ogive.analyses.classical.cells import cells_of
from ogive.analyses.classical.on_cluster import pooled
from ogive.analyses.ranks import mid_ranks
from ogive.analyses.result import Result, tidy
from ogive.analyses.statuses import Status, StatusLog, in_words
from ogive.analyses.uncertainty import NORMAL_95, Correlation, share_bound
from ogive.arrays import Floats
from ogive.data.blanks import SKIPPED_OR_NOT_SET
from ogive.data.frames import as_names
from ogive.data.partitions import Cluster
from ogive.data.responses import Responses, as_responses
from ogive.data.totals import Totals
from ogive.data.variables import as_numbers, person_variable
from ogive.errors import InputError
from ogive.messages import Message, Option
from ogive.progress import announce
from ogive.wording import counted, people


@dataclass(frozen=True, repr=False, eq=False)
class Classical(Result):
    """What `classical` returns. An undefined statistic is null; an interval is of 95%, in `*_lower` and `*_upper`.

    `items` has `item`, `n`, `mean`, `sd`, `difficulty` (the mean as a share of the range), the correlations
    `item_total` and `item_rest`, the index `upper_lower`, `alpha_if_dropped`, any `criterion`, `key` and `status`.
    `options` has `item`, `option`, `is_key`, `n`, `share`, `item_rest`, `mean_rest`, and the share in each third.
    """

    data: Responses
    items: pl.DataFrame
    options: pl.DataFrame
    alpha: float | None
    pass_mark: float | None
    notes: tuple[str, ...]
    _criterion: Floats | None
    _cluster_covariances: Floats | None
    """The items' covariance matrix, where the answers are on a cluster and so `data` cannot give it."""

    @cached_property
    def persons(self) -> pl.DataFrame:
        """Each `person`'s `total`, `z`, `t` (50 + 10 z), `percentile`, `n_items`, and any `prorated` and `passed`."""
        totals = ranked = self.data.totals
        if totals.in_booklets:
            ranked = _by_ability(self.data)
        counts, which = ranked.level_counts, ranked.distinct[1]
        table = tidy(
            person=self.data.ids,
            total=totals.total,
            z=ranked.z,
            t=50 + 10 * ranked.z,
            percentile=np.append(100 * mid_ranks(counts), np.nan)[which],
            n_items=totals.answered.astype(np.int64),
            **({"prorated": totals.prorated} if totals.has_gaps else {}),
        )
        if self.pass_mark is None:
            return table
        return table.with_columns(passed=pl.Series(totals.reach(self.pass_mark), nan_to_null=True) == 1)

    @cached_property
    def test(self) -> pl.DataFrame:
        """The total's mean, SD, reliabilities and error, as `statistic`, `estimate`, `lower` and `upper`."""
        totals, alpha = self.data.totals, math.nan if self.alpha is None else self.alpha
        scores, weights = totals.prorated[totals.present], self.data.weights[totals.present]
        sd, count = math.sqrt(weights.covariance(scores, scores)), totals.item_count
        if (matrix := self._cluster_covariances) is None:
            matrix = reliability.covariances(self.data, reliability.MOST_ITEMS_FOR_OMEGA)
        per_item = weights.effective * weights.mean(1.0 * totals.answered[totals.present]) / count
        rows = {
            "mean": [weights.mean(scores)],
            "sd": [sd],
            "alpha": [alpha, *reliability.alpha_interval(alpha, per_item, count)],
            "omega": [math.nan if matrix is None else reliability.omega(matrix)],
            "split_half": [math.nan if matrix is None else reliability.split_half(matrix)],
            "sem": [sd * math.sqrt(1 - alpha) if 0 <= alpha <= 1 else math.nan],
        }
        if self._criterion is not None:
            validity = Correlation.of(scores, self._criterion[totals.present], weights)
            rows["criterion_validity"] = list(validity.with_interval)
        if self.pass_mark is not None:
            passed = totals.reach(self.pass_mark)
            whole = self.data.weights[~np.isnan(passed)]
            rate = whole.mean(passed[~np.isnan(passed)])
            rows["pass_rate"] = [rate, *(share_bound(rate, whole.effective, sign * NORMAL_95) for sign in (-1, 1))]
            consistency, kappa = reliability.decision_consistency(rate, alpha)
            rows |= {"decision_consistency": [consistency], "decision_kappa": [kappa]}
        figures = np.array([[*row, math.nan, math.nan][:3] for row in rows.values()])
        return tidy(statistic=list(rows), **dict(zip(("estimate", "lower", "upper"), figures.T, strict=True)))

    def bins(self, width: float = 2, *, items: Iterable[str] | str | None = None) -> pl.DataFrame:
        """Empirical item curves: `item`, a bin's `low`, `high`, `mean_total`, `n`, `points` and mean `observed`."""
        names = self.data.items if items is None else as_names(items)
        return score_bins(self.data, list(map(self.data.item, names)), width)

    def _summary(self) -> tuple[str, pl.DataFrame]:
        alpha = "undefined" if self.alpha is None else f"{self.alpha:.3f}"
        size = f"{counted(len(self.items), 'item')} and {people(self.data.weights.people)}"
        return f"Classical statistics of {size}. Alpha is {alpha}", self.items.select(*self.items.columns[:9], "status")


def classical(
    data: Responses, *, criterion: object = None, pass_mark: float | None = None, client: object = None
) -> Classical:
    """Difficulty and discrimination of each item and option, each person's standing, and the total's reliability.

    criterion
        A column's name, or a number for each person, to correlate the total and each item with.
    pass_mark
        The lowest total that passes.
    client
        A Dask client. The data is then a folder of Parquet files, or `Partitions`, and `persons` has a row for each
        total.

    The result has the tables `items`, `options`, `persons` and `test`; `Classical` lists their columns.

    >>> round(ogive.classical([[1, 1, 1], [1, 1, 0], [1, 0, 0], [0, 0, 0]]).alpha, 2)
    0.75
    """
    if client is not None and criterion is not None:
        raise InputError(Message("On a cluster there is no criterion. Leave out {criterion}."))
    data, tallies, covariances = (as_responses(data), [], None) if client is None else pooled(Cluster.of(data, client))
    items, notes = data.columns, data.totals.notes
    if data.totals.in_booklets:
        notes.append(
            "People had different items, so z, T and percentiles are of their EAP abilities, where there are any."
        )
    outside = None
    if criterion is not None:
        outside = as_numbers(person_variable(data.variables, len(data), criterion, "criterion"), "criterion")
    notes += _pass_mark_notes(data, pass_mark)
    cuts, levels = _cuts(data, notes), np.concatenate([item.levels for item in items])
    figures, options, with_total = [], [], []
    for done, cells in enumerate(tallies or cells_of(data), 1):
        figures.append(item_statistics.figures(cells, cuts, (levels.min(), levels.max())))
        options += item_statistics.options(cells, cuts)
        with_total.append(cells.weights.covariance(cells.scores, cells.total))
        announce("Item statistics", done / len(items))
    variances = np.array([item.variance for item in items])
    alpha, dropped = _alpha(data, variances, np.array(with_total), notes)
    columns = dict(zip(item_statistics.FIGURES, np.array(figures).T, strict=True)) | {"alpha_if_dropped": dropped}
    if outside is not None:
        validities = (Correlation.of(item.scores, outside[item.who], item.weights) for item in items)
        columns["criterion"] = np.array([validity.estimate for validity in validities])

    log = StatusLog(data.items)
    varieties = np.array([len(item.levels) for item in items])
    log.add(np.array([not item.counted for item in items]), Status.PRETEST)
    log.add(varieties == 0, Status.NO_ANSWERS, "Nobody has a score on {}, which the total leaves out.")
    log.add(varieties == 1, Status.CONSTANT, "Everyone has the same score on {}, so correlations are undefined there.")
    log.add((varieties > 1) & np.isnan(columns["item_rest"]), Status.CONSTANT_REST_SCORE)
    log.add((varieties > 1) & np.isnan(columns["upper_lower"]), Status.NO_EXTREME_GROUPS)
    table = {
        "item": data.items,
        "n": [item.size for item in items],
        "mean": [item.mean for item in items],
        "sd": np.sqrt(variances),
        **{name: columns.pop(name) for name in (*item_statistics.FIGURES[::3], "alpha_if_dropped")},
        **columns,
        "key": [item.key for item in items],
        "status": list(map(in_words, log.statuses)),
    }
    option_table = pl.DataFrame(options, schema=item_statistics.OPTION_COLUMNS, orient="row").fill_nan(None)
    return Classical(data, tidy(**table), option_table, alpha, pass_mark, (*notes, *log.notes), outside, covariances)


def _by_ability(data: Responses) -> Totals:
    """Each person's EAP as if it were a total; or the prorated score, if the items cannot be calibrated."""
    from ogive.analyses.irt.calibration import calibrate  # it brings numba, which nothing else here needs

    try:
        theta = calibrate(data).bank.score(data)["theta"].to_numpy()
    except InputError:
        return data.totals
    answered = np.where(np.isnan(theta), 0, data.totals.item_count)
    return Totals(data.columns, data.weights, np.nan_to_num(theta), answered)


def _pass_mark_notes(data: Responses, pass_mark: object) -> list[str]:
    if pass_mark is None:
        return []
    highest = data.totals.highest
    if not isinstance(pass_mark, Real) or not -math.inf < float(pass_mark) <= highest:
        template = "{pass_mark} must be a total in points, and the highest possible is {:g}."
        raise InputError(Message(template, highest, pass_mark=pass_mark))
    wrong, missing = Option("blank", "wrong"), Option("blank", "missing")
    if any(decision.about == "blanks" and not decision.sure for decision in data.decisions):
        template = (
            "{pass_mark} needs to know what the blank cells mean. Read with {} if they are skipped questions, which "
            "earn 0; or with {} if they have no score."
        )
        raise InputError(Message(template, wrong, missing), SKIPPED_OR_NOT_SET)
    undecided = data.totals.undecided(float(pass_mark))
    if 2 * undecided > data.weights.people:
        template = (
            "{pass_mark} cannot be applied: for {}, it turns on items that they lack. Leave it out. Only if those "
            "items were set, and left blank, read with {}."
        )
        raise InputError(Message(template, people(undecided), wrong))
    return [f"No pass or fail is given where it turns on a gap: {people(undecided)}."] if undecided else []


def _cuts(data: Responses, notes: list[str]) -> tuple[float, float]:
    (levels, which), counts = data.totals.distinct, data.totals.level_counts
    cuts = item_statistics.cuts_for_thirds(levels, counts)
    thirds = np.append(item_statistics.thirds(levels, cuts), 3)[which]  # 3 for those who have no score
    sizes = np.bincount(thirds, data.weights.frequencies, 4)[:3].astype(int)
    if np.abs(sizes[[0, 2]] / sizes.sum() - 1 / 3).max() > 0.1:
        notes.append(f"Tied scores make the groups uneven: {sizes[0]:,} in the lower and {sizes[2]:,} in the upper.")
    return cuts


def _alpha(data: Responses, variances: Floats, with_total: Floats, notes: list[str]) -> tuple[float | None, Floats]:
    answered = np.array([item.size > 0 and item.counted for item in data.columns])
    dropped = np.full(len(variances), np.nan)
    sums = with_total[answered]
    if data.totals.has_gaps:
        if (matrix := reliability.covariances(data, reliability.MOST_ITEMS_WITH_GAPS)) is None:
            many = f"there are gaps and over {reliability.MOST_ITEMS_WITH_GAPS:,} items"
            few = "some pairs of items were never answered together by two people"
            notes.append(f"Alpha is not given: {many if len(sums) > reliability.MOST_ITEMS_WITH_GAPS else few}.")
            return None, dropped
        sums = matrix.sum(axis=1)
        notes.append("Alpha uses each pair's covariance among the people who have both items.")
    alpha, dropped[answered] = reliability.alphas(variances[answered], sums)
    if math.isnan(alpha):
        notes.append("Alpha is undefined: it needs two items, and totals that vary.")
        return None, dropped
    return alpha, dropped
