"""The ties, limits and default priors of a calibration, and the order in which they are tried."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from ogive.analyses import restrictions
from ogive.analyses.irt.beliefs import Beliefs, as_priors, beliefs_of
from ogive.analyses.irt.scale import Held, Scale
from ogive.analyses.irt.slope_prior import PLENTY_OF_ANSWERS, SlopePrior, widening
from ogive.analyses.item_parameters import ItemParameters
from ogive.analyses.restrictions import Setting
from ogive.arrays import Flags, Floats
from ogive.errors import InputError
from ogive.latent.em import Maximum, Point, Problem, maximise
from ogive.latent.grid.packing import People
from ogive.latent.grid.starting import starting_values
from ogive.models.catalogue import model_named
from ogive.models.item_set import ItemSet
from ogive.optimise.constraints import Constraints
from ogive.optimise.priors import Priors
from ogive.wording import counted

SLOPE_LIMIT = 12.0
"""In logits for each SD. An item this steep is a step, and its estimate is taken to be running to infinity."""
_INTERCEPT_LIMIT = 40.0
_MOST_REPEATS = 30
_MOST_ROUNDS, _CYCLES_A_ROUND = 8, 6  # to settle the slopes' prior; the user's limit would silently change that
_WIDEST_RATIO = 30.0  # of a group's SD to the reference group's, either way
_HANDFUL = 0.01  # of the items


@dataclass(frozen=True)
class Ending:
    """Where a plan ended, and which items needed a default prior to get there."""

    maximum: Maximum
    scale: Scale
    slope_prior: SlopePrior | None
    restrained: Flags
    """The items that ran away, and got a weak prior for that."""


@dataclass(frozen=True)
class Plan:
    curves: ItemParameters
    """The items to fit. Only anchors have values."""
    items: ItemSet
    """Those, and then a `Population` for each group but the reference."""
    people: People
    answers: Floats
    """How many each of the `items` has."""
    fixed: Sequence[Setting]
    wishes: Sequence[Setting]
    """The user's priors."""
    use_priors: bool
    most_cycles: int
    threads: int

    def carried_out(self) -> Ending:
        self._require_identified()
        slope_prior, start = self._settled_slope_prior()
        restrained = self._rows(False)
        while True:
            watched = self.use_priors & ~restrained
            priors = self._default_priors(slope_prior, restrained)
            maximum = self._maximum(priors, watched, start)
            values = maximum.point.values
            running = maximum.point.problem.runaways(values) & watched
            if not running.any():
                return Ending(maximum, self._oriented(maximum.point), slope_prior, restrained)
            # Items that are nearly as steep are on their way too, and each would cost a fit of its own.
            steep = self._own_slopes & (np.abs(values / self.items.units) > 0.75 * SLOPE_LIMIT)
            newly = (running | steep.any(axis=1)) & ~restrained
            restrained = restrained | newly
            # A few runaways hardly move the many others, which need not begin again for each.
            handful = restrained.mean() < _HANDFUL
            start = np.where(newly[:, None], self._guess, values) if handful else None

    def for_errors(self, ending: Ending) -> Point:
        """The estimates, with the priors that standard errors take."""
        point = ending.maximum.point
        if ending.slope_prior is None:
            return point
        wider = self._default_priors(replace(ending.slope_prior, for_errors=True), ending.restrained)
        priors = self._with_beliefs(wider, self.held.scale(point.values))
        return replace(point, problem=replace(point.problem, priors=priors))

    def without_shrinkage(self, ending: Ending) -> Maximum:
        """The fit resumed without the priors that are only for items with few answers."""
        point = ending.maximum.point
        return self._maximum(self._restraining(self._defaults, ending.restrained), self._rows(False), point.values)

    @cached_property
    def sparse_nominal(self) -> Flags:
        """The nominal items with few answers. They have the weak prior, for the sake of their rare options."""
        return self._nominal & (self.answers < PLENTY_OF_ANSWERS) & self.use_priors

    @cached_property
    def held(self) -> Held:
        anchors = self._rows(self.curves.known)[:, None] & self.items.used
        ones = restrictions.slopes_under("one", self.curves.models, self.items) & ~anchors
        values = ones.astype(float)
        values[anchors] = self.curves.values[self.curves.known[:, None] & self.curves.items.used]
        return Held(self.items, anchors | ones, values)

    @cached_property
    def beliefs(self) -> Beliefs:
        tied = self._unheld.matrix[:, :, self._unheld.own :].any(axis=2) & self.items.named("slope")
        repeats = tied & (np.cumsum(tied.any(axis=1)) > 1)[:, None]  # a shared slope takes its prior once
        return beliefs_of(self.wishes, self._unheld.matrix.any(axis=2) & ~repeats)

    @cached_property
    def _unheld(self) -> Constraints:
        """Without the scale's columns, which must come last."""
        if wrong := [each.name for each in self.fixed if each.name not in ("c", "d")]:
            raise InputError(
                f"In a calibration, fixed= holds only c and d, not {wrong[0]}. Use anchors= to hold items."
            )
        # An anchor shares nothing with the new items.
        models = [
            replace(each, model=model_named("2pl")) if anchor else each
            for each, anchor in zip(self.curves.models, self.curves.known, strict=True)
        ]
        constraints = restrictions.shared_by_model(models, self.items)
        return restrictions.with_fixed(constraints, self.curves.models, self.fixed).fixing(self.held.where, 0.0)

    @cached_property
    def _own_slopes(self) -> Flags:
        return self.items.named("slope") & self._unheld.feeding[:, : self.items.width] & self._rows(True)[:, None]

    @cached_property
    def _nominal(self) -> Flags:
        return self._rows([each.model.kind == "nominal" for each in self.curves.models] & ~self.curves.known)

    @cached_property
    def _defaults(self) -> Priors:
        return Priors(self.items).on_asymptotes(self._unheld.feeding[:, : self.items.width] & self.use_priors)

    @cached_property
    def _guess(self) -> Floats:
        """Every item as steep as the others, and rising with its points."""
        slopes = np.where(self.held.values[:, 0] < 0, -1.0, 1.0)
        guess = self.items.starts(self.people.totals, slopes)[0]
        for row, each in zip(guess, self.curves.models, strict=False):
            if each.model.kind == "nominal":
                row[: 2 * len(each.points) - 2 : 2] = (each.points[1:] - each.points[0]) / (np.ptp(each.points) or 1)
        return self.items.put_in_order(self.held.constrain(self._unheld).impose(guess), ~self.held.where)

    def _rows(self, flags: Sequence[bool] | Flags | bool) -> Flags:
        """With False for the groups."""
        rows = np.zeros(len(self.items), bool)
        rows[: len(self.curves.models)] = flags
        return rows

    def _believed(self, scale: Scale) -> Priors:
        return as_priors(self.beliefs, scale)

    def _with_beliefs(self, defaults: Priors, scale: Scale) -> Priors:
        return reduce(Priors.adding, defaults.parts, self._believed(scale))

    def _restraining(self, priors: Priors, items: Flags) -> Priors:
        """A shared slope takes the prior once."""
        shared = self.items.named("slope") & ~self._unheld.feeding[:, : self.items.width] & items[:, None]
        return priors.restraining(items[:, None] & ~(shared & (np.cumsum(shared.any(axis=1)) > 1)[:, None]))

    def _problem(self, constraints: Constraints, priors: Priors) -> Problem:
        limits = np.select(
            [self.items.named("slope"), self.items.named("intercept")], [SLOPE_LIMIT, _INTERCEPT_LIMIT], np.inf
        )
        upper, lower = limits * self.items.units, -limits * self.items.units
        groups = slice(len(self.curves.models), None)
        lower[groups, 0], upper[groups, 0] = 1 / _WIDEST_RATIO, _WIDEST_RATIO
        limited = self.held.constrain(constraints).within(lower, upper).within(*priors.support())
        return Problem(self.people, self.items, limited, priors, self.threads)

    def _climb(
        self, problem: Problem, cycles: int, watched: Flags | bool = False, start: Floats | None = None
    ) -> Maximum:
        start = starting_values(problem, self._guess) if start is None else start
        return maximise(problem, start, cycles, stop_for=watched)

    def _maximum(self, defaults: Priors, watched: Flags, start: Floats | None) -> Maximum:
        """Where the user's priors speak of a scale that is being estimated, the fit is repeated until that settles."""
        scale = Scale(self.items)
        problem = self._problem(self._unheld, self._with_beliefs(defaults, scale))
        maximum = self._climb(problem, self.most_cycles, watched, start)
        if not (self.beliefs and self.held.columns):
            return maximum
        for _ in range(_MOST_REPEATS):
            values, before = maximum.point.values, scale
            scale = self.held.scale(values)
            if not maximum.converged or abs(scale.mean - before.mean) + abs(scale.sd - before.sd) < 1e-6:
                return maximum
            believed = self._believed(scale)
            pulled = believed.adding(self.held.pull(values, believed.derivatives(values)[0]))
            problem = self._problem(self._unheld, reduce(Priors.adding, defaults.parts, pulled))
            maximum = maximise(problem, values, self.most_cycles, stop_for=watched)
        return replace(maximum, converged=False)

    def _default_priors(self, slope_prior: SlopePrior | None, restrained: Flags) -> Priors:
        priors = self._restraining(self._defaults, restrained)
        if self.sparse_nominal.any():
            priors = priors.restraining(self.sparse_nominal[:, None], widening(self.answers)[:, None])
        return priors.adding(slope_prior.prior) if slope_prior else priors

    def _settled_slope_prior(self) -> tuple[SlopePrior | None, Floats | None]:
        """By turns, a few cycles under the prior, and the prior that they suggest. Also gives the values reached."""
        if not (self.use_priors and (self.answers < PLENTY_OF_ANSWERS).any()):
            return None, None
        own = self._own_slopes[:, 0] & ~self._nominal & ~self._believed(Scale(self.items)).covered[:, 0]
        prior, values = SlopePrior(self.items, own, self.answers), None
        if not prior.applies.any():
            return None, None
        for _ in range(_MOST_ROUNDS):
            problem = self._problem(self._unheld, self._default_priors(prior, self._rows(False)))
            point = self._climb(problem, _CYCLES_A_ROUND, start=values).point
            prior, before, values = prior.updated(point), prior, point.values
            if prior.is_near(before):
                break
        return prior, None if self.beliefs else values

    def _oriented(self, point: Point) -> Scale:
        """Unless anchors or the user's priors say which way is up, the expected total rises with ability."""
        if self.held.columns or any(self.items.named("slope", "intercept")[place] for place in self.beliefs):
            return self.held.scale(point.values)
        ordered = all(each.model.kind != "nominal" for each in self.curves.models)
        if ordered and not self.items.named("c").any() and (point.values[self.items.named("slope")] > 0).all():
            return Scale(self.items)  # every curve rises, so none need be worked out
        fitted = replace(self.curves, values=point.values[: len(self.curves.models)])
        levels = np.linspace(-3, 3, 13)
        rise = (levels * np.exp(-(levels**2) / 2)) @ fitted.expected_scores(levels).sum(axis=1)
        return Scale(self.items, sd=-1.0 if rise < 0 else 1.0)

    def _require_identified(self) -> None:
        count, free = len(self.curves.models), self.held.constrain(self._unheld).free_count
        patterns = math.prod(each.family.categories for each in self.curves.models[:40])
        if free > (patterns - 1) * (1 + len(self.items) - count) or (count == 2 and self._own_slopes[:2, 0].all()):
            raise InputError(
                "The model is not identified: "
                f"answers to {counted(count, 'item')} cannot settle its {free} parameters. "
                'Add items, or use a simpler model such as "rasch" or "pcm".'
            )
