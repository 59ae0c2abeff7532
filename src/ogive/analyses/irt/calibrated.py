"""`Calibration`: what `calibrate` returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ogive.analyses.banks.bank import ItemBank, marginal_reliability
from ogive.analyses.banks.contents import IN_USE, Contents
from ogive.analyses.fit import Fit, spread_out
from ogive.analyses.irt.anchors import anchor_table
from ogive.analyses.irt.checks import dimensions, margins, residuals, score_groups
from ogive.analyses.irt.checks.sample import Sample
from ogive.analyses.irt.groups import Group, Membership
from ogive.analyses.irt.strategy import Ending, Plan
from ogive.analyses.result import tidy
from ogive.analyses.statuses import OK, NoTest, Status, in_words
from ogive.analyses.uncertainty import adjusted, chi_square_p
from ogive.arrays import Floats, Integers
from ogive.errors import InputError
from ogive.latent import louis
from ogive.models.population import Population
from ogive.optimise.newton import delta_method
from ogive.wording import counted, people


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Fit):
    populations: tuple[Group, ...]
    """Of the groups, or of the booklets. The reference group is the first."""
    anchors: pl.DataFrame
    """Each anchor's `displacement` in logits, positive where it has become harder, and whether it is `drifting`."""
    cycles: int
    _contents: Contents
    """The bank, with the covariances of its anchors only."""
    _places: Mapping[str, int]
    """Of the anchors, in their own bank."""
    _sample: Sample
    _plan: Plan
    _ending: Ending
    _rows: Integers
    """Each item's place among those that were fitted, or -1."""

    @cached_property
    def bank(self) -> ItemBank:
        return replace(ItemBank(**vars(self._contents)), covariances=self._covariances_by_name)

    @property
    def groups(self) -> pl.DataFrame:
        """Each group's ability. The reference group is the first."""
        codes, populations = self._sample.groups.codes, self.populations
        return tidy(
            {
                "group": [each.name for each in populations],
                "n": [self._sample.weights[codes == code].people for code in range(len(populations))],
                "mean": [each.mean for each in populations],
                "variance": [each.variance for each in populations],
            }
        )

    def group_parameters(self) -> pl.DataFrame:
        """`groups`, with standard errors. What is fixed to set the scale has none."""
        scale, count, columns = self._sample.scale, len(self._sample.models), list(self._plan.held.columns)
        own = dict(zip(columns, self._free_covariances[0].diagonal()[-len(columns) :], strict=False))
        variances = [[own.get("mean", np.nan), 4 * scale.sd**2 * own.get("sd", np.nan)]]
        values = scale.reported(self._sample.point.values)[count:, :2]
        others = delta_method(Population.moment_derivatives(values), self._all_covariances[count:, :2, :2])
        errors = np.sqrt(np.vstack([variances, others.diagonal(axis1=1, axis2=2)]))
        return self.groups.hstack(tidy({"mean_se": errors[:, 0], "variance_se": errors[:, 1]}))

    def by_item(self) -> pl.DataFrame:
        flat = np.isnan(self._covariances).any(axis=(1, 2)) & self.curves.known
        statuses = [
            in_words([*codes, *[Status.FLAT_LIKELIHOOD] * is_flat])
            for codes, is_flat in zip(self.status_codes, flat.tolist(), strict=True)
        ]
        models = [each.model.name for each in self.curves.models]
        return tidy({"item": self.curves.names, "model": models, "n": self._sizes, "status": statuses})

    def item_fit(self) -> pl.DataFrame:
        """The S-X2 test, with `p_adjusted` for the number of items (Benjamini-Hochberg); and infit and outfit."""
        test = score_groups.s_x2(self._sample)
        infit, outfit = residuals.mean_squares(self._sample)
        p = chi_square_p(test.statistic, test.df)
        figures = {
            "s_x2": test.statistic,
            "df": test.df,
            "p": p,
            "p_adjusted": adjusted(p),
            "infit": infit,
            "outfit": outfit,
        }
        whole = {name: np.append(own, np.nan)[self._rows] for name, own in figures.items()}
        statuses = [
            own if not fitted else OK if df > 0 else test.obstacle or NoTest.TOO_FEW_SCORE_GROUPS
            for own, fitted, df in zip(self.statuses, self.curves.known, whole["df"], strict=True)
        ]
        return tidy({"item": self.curves.names, **whole, "n": self._sizes, "status": statuses}).cast({"df": pl.Int64})

    def person_fit(self) -> pl.DataFrame:
        """lz* for each person, with a one-sided p: it is small where the answers are an unlikely pattern."""
        return residuals.person_fit(self._sample)

    def model_fit(self) -> pl.DataFrame:
        """M2 or C2, RMSEA with its 90% interval, and SRMSR."""
        return margins.model_fit(self._sample)

    def local_dependence(self, items: Iterable[str] | None = None) -> pl.DataFrame:
        """Q3 for each pair of items: the correlation that is left when ability is accounted for."""
        places = {self.curves.names[index]: int(self._rows[index]) for index in self.curves.indices(items)}
        return residuals.local_dependence(self._sample, places)

    def dimensionality(self) -> pl.DataFrame:
        """Parallel analysis. A second dimension that is `kept` is more than the model accounts for."""
        return dimensions.parallel_analysis(self._sample)

    def reliability(self) -> pl.DataFrame:
        """Marginal reliability, from the items' information; and empirical, from the EAP scores' spread and errors.

        With gaps, an item's information counts by the share of people who answered it.
        """
        sample, present = self._sample, self._sample.groups.codes >= 0
        weights, scores = sample.weights[present], sample.eap
        spread = weights.covariance(scores.estimate[present], scores.estimate[present])
        shares = np.array([sample.weights[coded.who].people for coded in sample.answers]) / self.sample_size
        shares *= [self._contents.record(each.name).status == IN_USE for each in sample.models]
        return tidy(
            {
                "marginal": [marginal_reliability(sample.curves, shares)],
                "empirical": [spread / (spread + weights.mean(scores.error[present] ** 2))],
            }
        )

    def wald_test(self, one: int, other: int) -> tuple[float, int]:
        """That the items at these two places have the same parameters: the statistic and its degrees of freedom."""
        point, rows = self._plan.for_errors(self._ending), self._rows[[one, other]]
        if louis.approximates(point):
            raise InputError(f"A Wald test takes up to {louis.MOST_PARAMETERS:,} parameters. Use the likelihood ratio.")
        covariance, numbers = louis.joint_covariance(point)
        contrast = np.hstack([point.problem.constraints.matrix[rows[0]], -point.problem.constraints.matrix[rows[1]]])
        variance = contrast @ covariance[np.ix_(numbers[rows].ravel(), numbers[rows].ravel())] @ contrast.T
        if np.isnan(variance).any():
            return np.nan, 0
        difference = point.values[rows[0]] - point.values[rows[1]]
        solved, _, rank, _ = np.linalg.lstsq(variance, difference, rcond=1e-10)
        return float(difference @ solved), int(rank)

    def displacements(self, base: Contents, *, keep_drifting: bool) -> pl.DataFrame:
        """What `anchors` becomes, from a fit in which all of them were held."""
        sizes = dict(zip(self.curves.names, self._sizes, strict=True))
        return anchor_table(base, self._places, sizes, self._sample, keep_drifting=keep_drifting)

    def with_booklets_pooled(self, groups: Membership) -> "Calibration":
        """With these groups in the bank, each a mixture of its booklets. No score then depends on who had which."""
        parts, weights = self._sample.groups.codes, self._sample.weights.each
        means, variances = self.groups.select("mean", "variance").to_numpy().T
        pooled = []
        for code, name in enumerate(groups.names):
            members = (groups.codes == code) & (parts >= 0)
            sizes = np.bincount(parts[members], weights[members], len(means)) + 1e-12
            mean = float(np.average(means, weights=sizes))
            pooled.append(Group(name, mean, float(np.average(variances + (means - mean) ** 2, weights=sizes))))
        note = "The booklets went to unequal groups, so each has its own mean and variance."
        return replace(self, _contents=replace(self._contents, groups=tuple(pooled)), notes=(note, *self.notes))

    @cached_property
    def highest_loglik(self) -> float:
        if self._ending.slope_prior is None and not self._plan.sparse_nominal.any():
            return self.loglik
        return self._plan.without_shrinkage(self._ending).point.expectation.loglik

    def distribution(self) -> tuple[Floats, Floats]:
        """Of the EAP scores."""
        sample, present = self._sample, self._sample.groups.codes >= 0
        return sample.scale.mean + sample.scale.sd * sample.eap.estimate[present], sample.weights.each[present]

    def _covariances_by_name(self) -> dict[str, Floats]:
        """Of the items that were estimated here, and of the anchors as their bank has them."""
        own = {
            each.name: matrix[: len(each.family.parameters), : len(each.family.parameters)]
            for each, matrix, known in zip(
                self.curves.models, self._covariances, self._contents.curves.known, strict=True
            )
            if known and matrix.any()
        }
        return own | dict(self._contents.covariances())

    @property
    def _sizes(self) -> list[int]:
        return [item.size for item in self.hypothesis.answers]

    @cached_property
    def _free_covariances(self) -> Floats:
        """They take a pass over the people, on first use."""
        return louis.marginal_covariance(self._plan.for_errors(self._ending))

    @cached_property
    def _all_covariances(self) -> Floats:
        """Of the fitted items, and then the groups."""
        point = self._sample.point
        jacobian = self._plan.held.jacobian(point.problem.constraints, point.values, self._sample.scale)
        covariances = delta_method(jacobian, self._free_covariances)
        covariances[point.problem.runaways(point.values)] = np.nan
        return covariances

    @cached_property
    def _covariances(self) -> Floats:
        known = self.curves.known
        return spread_out(self._all_covariances[self._rows[known]], known, self.curves.items.width)

    def _tabulated(self, index: int) -> tuple[Floats, Floats, Floats]:
        """Each answer is spread over ability by the person's posterior. Under a true model that follows the curve."""
        sample = self._sample
        counts = sample.counts[self._rows[index]]
        return sample.scale.mean + sample.scale.sd * sample.point.grid.points, counts.sum(axis=0), counts

    def _summary(self) -> tuple[str, pl.DataFrame]:
        title = f"Calibration of {counted(len(self.statuses), 'item')} on {people(self.sample_size)}"
        if len(self.populations) > 1 or self._plan.held.columns:
            title += "".join(
                f"\nAbility of {each.name}: mean {each.mean:.3f}, variance {each.variance:.3f}"
                for each in self.populations
            )
        return self._summarised(title)
