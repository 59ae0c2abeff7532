"""`Calibration`: what `calibrate` returns."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ogive.analyses.banks.bank import ItemBank, marginal_reliability
from ogive.analyses.banks.contents import IN_USE, BankContents
from ogive.analyses.fit import Fit, for_all_items
from ogive.analyses.irt import standard_errors
from ogive.analyses.irt.checks import dimensions, margins, residuals, score_groups
from ogive.analyses.irt.groups import Group
from ogive.analyses.irt.sample import Sample
from ogive.analyses.result import tidy
from ogive.analyses.statuses import OK, NoTest, Status, in_words
from ogive.analyses.uncertainty import benjamini_hochberg, chi_square_p
from ogive.arrays import Floats, Integers
from ogive.wording import counted, people


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Fit):
    """A fitted IRT model, with the answers that it was fitted to. Errors and checks are worked out on first use."""

    populations: tuple[Group, ...]
    """Of the groups, or of the booklets. The reference group is the first."""
    anchors: pl.DataFrame
    """Columns: item, n, displacement (in logits, positive where the anchor has become harder), drifting."""
    cycles: int
    _contents: BankContents
    """The bank, with the covariances of its anchors only."""
    _sample: Sample
    _rows: Integers
    """Each item's place among those that were fitted, or -1."""

    @cached_property
    def bank(self) -> ItemBank:
        """The calibrated items by themselves, to score people with or to save."""
        return replace(ItemBank(**vars(self._contents)), covariances=self._covariances_by_name)

    @property
    def groups(self) -> pl.DataFrame:
        """Each group's ability, with the reference group first. Columns: group, n, mean, variance."""
        rows = [(group.name, group.mean, group.variance) for group in self.populations]
        names, means, variances = zip(*rows, strict=True)
        sizes = self._sample.groups.sizes(self._sample.weights)
        return tidy(group=names, n=sizes, mean=means, variance=variances)

    def group_parameters(self) -> pl.DataFrame:
        """`groups`, with mean_se and variance_se. What is fixed to set the scale has no error."""
        errors = standard_errors.of_groups(self._sample)
        return self.groups.hstack(tidy(mean_se=errors[:, 0], variance_se=errors[:, 1]))

    def by_item(self) -> pl.DataFrame:
        """Columns: item, model, n (its answers), status."""
        flat = (np.isnan(self._covariances).any(axis=(1, 2)) & self.curves.known).tolist()
        statuses = [
            in_words([*codes, *[Status.FLAT_LIKELIHOOD] * is_flat])
            for codes, is_flat in zip(self.status_codes, flat, strict=True)
        ]
        models = [item.model.name for item in self.curves.models]
        return tidy(item=self.curves.names, model=models, n=self._sizes, status=statuses)

    def item_fit(self) -> pl.DataFrame:
        """Whether each item's answers follow its curve.

        Columns: item; s_x2, df and p, of Orlando and Thissen's test; p_adjusted for the number of items (Benjamini and
        Hochberg); infit and outfit, which are mean squares near 1 under the model; n; status.
        """
        test = score_groups.s_x2(self._sample)
        p = chi_square_p(test.statistic, test.df)
        figures = {"s_x2": test.statistic, "df": test.df, "p": p, "p_adjusted": benjamini_hochberg(p)}
        figures["infit"], figures["outfit"] = residuals.mean_squares(self._sample)
        whole = {name: np.append(figure, np.nan)[self._rows] for name, figure in figures.items()}
        statuses = [
            status if not fitted else OK if df > 0 else test.obstacle or NoTest.TOO_FEW_SCORE_GROUPS
            for status, fitted, df in zip(self.statuses, self.curves.known, whole["df"], strict=True)
        ]
        return tidy(item=self.curves.names, **whole, n=self._sizes, status=statuses).cast({"df": pl.Int64})

    def person_fit(self) -> pl.DataFrame:
        """Whether each person's answers are a likely pattern.

        Columns: person, n_items, lz, lz_star (Snijders's correction), p (one-sided), infit, outfit, status.
        """
        return residuals.person_fit(self._sample)

    def model_fit(self) -> pl.DataFrame:
        """The fit of the whole model, in one row.

        Columns: test (M2 or C2), statistic, df, p, rmsea, rmsea_lower and rmsea_upper (90%), srmsr, status.
        """
        return margins.model_fit(self._sample)

    def local_dependence(self, items: Iterable[str] | None = None) -> pl.DataFrame:
        """Yen's Q3 for each pair of these items, or of all: their correlation once ability is accounted for.

        Columns: item, other, n, q3, adjusted (q3 less its mean). The highest comes first.
        """
        places = {self.curves.names[index]: int(self._rows[index]) for index in self.curves.indices(items)}
        return residuals.local_dependence(self._sample, places)

    def dimensionality(self) -> pl.DataFrame:
        """Parallel analysis, against answers simulated from the model.

        Columns: dimension, eigenvalue, expected, upper (the 95th percentile), p, kept. A second dimension that is kept
        is more than the model accounts for.
        """
        return dimensions.parallel_analysis(self._sample)

    def reliability(self) -> pl.DataFrame:
        """Marginal reliability, from the items' information; and empirical, from the EAP scores' spread and errors.

        Columns: marginal, empirical. With gaps, an item's information counts by the share of people who answered it.
        """
        sample, present = self._sample, self._sample.groups.codes >= 0
        weights, scores = sample.weights[present], sample.eap
        spread = weights.covariance(scores.estimate[present], scores.estimate[present])
        shares = np.array([sample.weights[coded.who].people for coded in sample.answers]) / self.sample_size
        shares *= [self._contents.record(each.name).status == IN_USE for each in sample.models]
        empirical = spread / (spread + weights.mean(scores.error[present] ** 2))
        return tidy(marginal=[marginal_reliability(sample.curves, shares)], empirical=[empirical])

    def wald_test(self, one: int, other: int) -> tuple[float, int]:
        """Wald's test that two items, by their indices from 0, have equal parameters: the statistic and its df."""
        return standard_errors.wald_test(self._sample, *self._rows[[one, other]])

    @property
    def highest_loglik(self) -> float:
        return self._sample.unshrunk_loglik or self.loglik

    def distribution(self) -> tuple[Floats, Floats]:
        """The EAP scores on the reported scale, and each person's weight."""
        sample, present = self._sample, self._sample.groups.codes >= 0
        return sample.scale.mean + sample.scale.sd * sample.eap.estimate[present], sample.weights.each[present]

    def _covariances_by_name(self) -> dict[str, Floats]:
        """Of the items that were estimated here, and of the anchors as their bank has them."""
        items = zip(self.curves.models, self._covariances, self._contents.curves.known, strict=True)
        estimated = {
            item.name: matrix[: len(item.family.parameters), : len(item.family.parameters)]
            for item, matrix, known in items
            if known and matrix.any()
        }
        return estimated | dict(self._contents.covariances())

    @property
    def _sizes(self) -> list[int]:
        return [item.size for item in self.hypothesis.answers]

    @cached_property
    def _covariances(self) -> Floats:
        known = self.curves.known
        return for_all_items(standard_errors.of_items(self._sample)[self._rows[known]], known, self.curves.items.width)

    def _tabulated(self, index: int) -> tuple[Floats, Floats, Floats]:
        """Each answer is spread over ability by the person's posterior. Under a true model that follows the curve."""
        sample = self._sample
        counts = sample.counts[self._rows[index]]
        return sample.scale.mean + sample.scale.sd * sample.grid.nodes, counts.sum(axis=0), counts

    def _summary(self) -> tuple[str, pl.DataFrame]:
        title = f"Calibration of {counted(len(self.statuses), 'item')} on {people(self.sample_size)}"
        if len(self.populations) > 1 or self._sample.anchored.weights:
            title += "".join(
                f"\nAbility of {each.name}: mean {each.mean:.3f}, variance {each.variance:.3f}"
                for each in self.populations
            )
        return self._summarised(title)
