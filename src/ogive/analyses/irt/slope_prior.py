"""The default prior on slopes: they are drawn toward each other, by as much as the data show them to be alike.

Each slope has a hyperbolic secant density about a common centre. Near the centre that is a normal density, and in the
tails its pull levels off, so a sharp item stays sharp. The centre and the spread are estimated (empirical Bayes).
The constants here were set by judgement, and checked on simulated tests by benchmarks/slopes.py.
"""

from dataclasses import dataclass

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.latent.em import EMState
from ogive.latent.grid.integration import GridExpectation
from ogive.models.item_set import ItemSet
from ogive.optimise.covariance import free_covariance
from ogive.optimise.priors import Prior, hyperbolic_secant

PLENTY_OF_ANSWERS = 1_000
"""With so many answers an item has no default prior on its slope, and gets the estimate that other programs give."""

_USUAL_SPREAD, _DOUBT_ABOUT_SPREAD = 0.35, 0.5  # a lognormal hyperprior: its median for a centre of 1, and its log's SD
_CLEARLY_NEGATIVE = -2.5  # standard errors
_GENTLE = 0.5  # flatter slopes count as this one, so that a test with no trait still has a centre
_DAMPING = 0.6  # on a long test the scale overreacts to the centre, so only this power of its error is corrected
_FEW = 30  # answers; in simulated classes of 20 and 40, this lowered the slopes' error
_WIDER_FOR_ERRORS = 1.25  # with this, intervals cover about 95% in benchmarks/slopes.py
_SETTLED = 0.03  # a relative change in the centre; the spread matters less, and may change three times as much


def widening(answers: Floats) -> Floats:
    """The factor on a default prior's width for an item with n answers: 1 / (1 - n / 1,000)."""
    return np.asarray(1 / np.maximum(1 - answers / PLENTY_OF_ANSWERS, 1e-9))


@dataclass(frozen=True)
class SlopePrior:
    items: ItemSet
    where: Flags
    """Items x parameters: the slopes that inform the centre and the spread. An item has at most one."""
    answers: Floats
    """How many each item has."""
    centre: float = 1.2
    spread: float = 0.6
    """Both are in logits for each SD of ability. The defaults are only where their estimation starts."""
    signs: Floats | float = 1.0
    """-1 for an item that clearly runs backward. It is drawn toward minus the centre."""
    for_errors: bool = False
    """Whether this is the wider prior whose curvature goes into standard errors."""

    @property
    def applies(self) -> Flags:
        """Items x parameters: the slopes that have the prior."""
        return self.where & (self.answers < PLENTY_OF_ANSWERS)[:, None]

    @property
    def prior(self) -> Prior:
        centres, spreads = np.reshape(self.signs * self.centre, (-1, 1)), self._spreads[:, None]
        return Prior(self.applies, hyperbolic_secant, centres * self.items.units, spreads * self.items.units)

    @property
    def _narrowing(self) -> Floats:
        """The factor √(n / (n + 30)) on the spread. Slopes fitted to few people exaggerate their differences."""
        return np.asarray((1 + _FEW / np.maximum(self.answers, 1)) ** -0.5)

    @property
    def _spreads(self) -> Floats:
        """The fewer the answers, the less the spread is known, so errors take a wider one."""
        factor = _WIDER_FOR_ERRORS / self._narrowing if self.for_errors else self._narrowing
        return self.spread * factor * widening(self.answers)

    def evidence(self, state: EMState[GridExpectation]) -> tuple[Floats, Floats, Floats]:
        """At a fit under this prior: each slope in logits; what it would be without the prior; and that one's error.

        The last two take the likelihood as normal, and are NaN for an item that says nothing of its slope.
        """
        model, (item, place) = state.model, (np.arange(len(self.where)), self.where.argmax(axis=1))
        information = state.item_loss.quadratic(model.values).information
        variances = free_covariance(information, model.constraints, model.values)[item, place, place]
        slopes, units = model.values[item, place], self.items.units[item, place]
        _, gradient, curvature = self.prior.evaluate(model.values, slice(None))[0][:, item, place]
        precisions = 1 / np.where(self.where[item, place] & (variances > 0), variances, np.nan) - curvature
        precisions = np.where(precisions > 1e-3, precisions, np.nan)
        return slopes / units, (slopes + gradient / precisions) / units, precisions**-0.5 / units

    def updated(self, state: EMState[GridExpectation]) -> "SlopePrior":
        """With the centre and the spread that a fit under this prior suggests.

        Many slopes outweigh the population's own density, and so set the width of the scale. The centre is therefore
        the one at which the prior neither stretches nor squeezes it: where Σ slope x tanh((centre - slope) / spread) is
        0, on the scale that gives the people's posteriors an SD of 1.
        """
        slopes, unshrunk, errors = self.evidence(state)
        if not (known := ~np.isnan(errors)).any():
            return self
        signs = np.where(unshrunk < _CLEARLY_NEGATIVE * errors, -1.0, 1.0)
        ability_sd = state.expectation.reference_moments[1] ** (_DAMPING / 2)
        slopes, unshrunk, errors = (ability_sd * array[known] for array in (signs * slopes, signs * unshrunk, errors))
        levels = np.linspace(slopes.min(), slopes.max(), 200)
        spreads = ability_sd * self.spread * self._narrowing[known]
        pulls = np.tanh((levels[:, None] - slopes) / spreads) @ np.maximum(slopes, _GENTLE)
        centre = float(np.interp(0, pulls, levels))
        spread = _likely_spread(unshrunk, errors, _USUAL_SPREAD * max(centre, 1))
        return SlopePrior(self.items, self.where, self.answers, centre, spread, signs)

    def is_near(self, other: "SlopePrior") -> bool:
        change = max(abs(self.centre - other.centre) / max(self.centre, 1), abs(self.spread / other.spread - 1) / 3)
        return change < _SETTLED


def _likely_spread(estimates: Floats, errors: Floats, usual: float) -> float:
    """The posterior geometric mean of the SD of true values, where estimate ~ Normal(mean, SD² + error²)."""
    deviates = np.linspace(-2.5, 5, 76)
    variances = (usual * np.exp(_DOUBT_ABOUT_SPREAD * deviates[:, None])) ** 2 + errors**2
    precisions = (1 / variances).sum(axis=1)
    gaps = estimates - ((estimates / variances).sum(axis=1) / precisions)[:, None]
    deviances = deviates**2 + (gaps**2 / variances + np.log(variances)).sum(axis=1) + np.log(precisions)
    weights = np.exp((deviances.min() - deviances) / 2)
    return usual * float(np.exp(_DOUBT_ABOUT_SPREAD * np.average(deviates, weights=weights)))
