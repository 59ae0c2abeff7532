"""The one solver: Newton's method with Levenberg-Marquardt damping and bounds, on all blocks at once.

Each block has its own damping, and takes or refuses its own step. Blocks that share a parameter do so together.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.optimise.arrowhead import Arrowhead
from ogive.optimise.constraints import Constraints
from ogive.optimise.loss import Loss, Quadratic, Subset

_LOSS_ROUNDING = 1e-14  # relative changes in a loss below this are noise
_MOST_RETRIES = 12  # of one step, each with eight times the damping
_NEAR_MINIMUM = 1e-8  # a squared Newton decrement: the minimum is then within 1e-4 standard errors
_MOST_STEPS = 200
_SAME_START = 1e-4  # in every parameter: a start that is this near an earlier one is not tried


@dataclass(frozen=True)
class Solution:
    """Where the solver stopped. Each array has a row for each block."""

    values: Floats
    loss: Floats
    information: Floats
    converged: Flags

    @property
    def rank(self) -> Floats:
        """Lower is better. Of equal minima, one that converged is the better."""
        return np.asarray(np.nan_to_num(self.loss, nan=np.inf) + 1e-7 * ~self.converged)


@dataclass(frozen=True)
class NewtonStep:
    """The Newton step from `values`. The fields from `gradient` on are by free parameter: blocks x columns."""

    loss: Loss
    constraints: Constraints
    values: Floats
    quadratic: Quadratic
    gradient: Floats
    information: Floats
    limits: tuple[Floats, Floats]
    """The lowest and highest steps that the bounds allow."""
    blocked: Flags
    """The columns that cannot move: they are absent, or on a bound that the gradient pushes against."""
    full_step: Floats
    """-information⁻¹ gradient: the step with no damping, which may cross a bound."""

    @classmethod
    def at(cls, loss: Loss, constraints: Constraints, values: Floats, quadratic: Quadratic | None = None) -> Self:
        """`quadratic` is that of the loss at these values, if the caller has it already."""
        quadratic = quadratic or loss.quadratic(values)
        gradient = constraints.free_gradient(quadratic.gradient)
        information = constraints.free_information(quadratic.information)
        down, up = limits = constraints.step_limits(values)
        total = constraints.pooled(gradient)
        blocked = ((down >= 0) & (total > 0)) | ((up <= 0) & (total < 0)) | ~constraints.present
        full_step = Arrowhead(information, constraints.shared_index, blocked).solve(-gradient)
        return cls(loss, constraints, values, quadratic, gradient, information, limits, blocked, full_step)

    @property
    def decrement(self) -> Floats:
        """Each block's part in the squared Newton decrement: the step's squared length in standard errors."""
        return squared_length(self.full_step, self.information)

    def unsettled(self, tolerance: float) -> Flags:
        """The blocks whose decrement is above the tolerance."""
        return self.over_linked(self.decrement) > tolerance

    def take(self, damping: Floats, moving: Flags) -> tuple[Floats, Floats]:
        """Step the `moving` blocks. Returns values at which the loss is no higher, and the damping to try next.

        A block's step is accepted if it gains a tenth of what the quadratic predicts. Otherwise it is damped more.
        """
        values, damping, pending = self.values.copy(), damping.copy(), moving.copy()
        noise = self.over_linked(_LOSS_ROUNDING * (1 + np.abs(self.quadratic.value)))
        for _ in range(_MOST_RETRIES):
            step = self._damped_step(damping) * pending[:, None]
            trial = self.constraints.moved(self.values, step)
            linear, curved = (self.gradient * step).sum(axis=1), squared_length(step, self.information)
            predicted = self.over_linked(-linear - curved / 2)
            gained = self.over_linked(self.quadratic.value - self.loss.value(trial, pending))
            # A step cut short by two bounds at once may predict no gain, or go nowhere; more damping mends that.
            accepted = pending & (predicted > 0) & (gained >= 0.1 * predicted - noise)
            values[accepted] = trial[accepted]
            damping[accepted & (gained >= 0.5 * predicted - noise)] /= 5
            pending &= ~accepted
            if not pending.any():
                break
            damping[pending] = np.maximum(8 * damping[pending], 1e-4)
        return values, np.where(damping < 1e-9, 0, np.minimum(damping, 1e30))

    def next_from(self, values: Floats, moved: Flags) -> Self:
        """The step from new values. The loss is evaluated anew only for the blocks that have `moved`."""
        quadratic = self.loss.quadratic(values, moved)
        for new, old in zip(quadratic, self.quadratic, strict=True):
            new[~moved] = old[~moved]
        return self.at(self.loss, self.constraints, values, quadratic)

    def over_linked(self, by_block: Floats) -> Floats:
        """With the entry of each block that shares a parameter replaced by the sum over all such blocks."""
        linked = self.constraints.linked
        return np.where(linked, by_block[linked].sum(), by_block) if self.constraints.shared_index.size else by_block

    def _damped_step(self, damping: Floats) -> Floats:
        """A free parameter that would cross a bound stops on it, and the others are solved for again."""
        information, step, blocked = self.information, self.full_step, self.blocked
        index = self.constraints.shared_index
        if damping.any():
            diagonal = damping[:, None, None] * np.eye(step.shape[1])
            information = information * (1 + diagonal) + 1e-6 * diagonal * self.constraints.active[:, None]
            step = Arrowhead(information, index, blocked).solve(-self.gradient)
        for _ in range(step.shape[1]):
            allowed = np.clip(step, *self.limits)
            if (allowed == step).all():
                break
            blocked = blocked | (allowed != step)
            pinned = allowed * blocked
            remaining = -self.gradient - (information @ pinned[:, :, None])[:, :, 0]
            step = pinned + Arrowhead(information, index, blocked).solve(remaining)
        return step


def solve(loss: Loss, constraints: Constraints, start: Floats, *, tolerance: float = 1e-12) -> Solution:
    """Minimise from `start`, until each block's decrement is under the tolerance."""
    newton = NewtonStep.at(loss, constraints, constraints.impose(start))
    damping, stuck = np.zeros(len(start)), np.zeros(len(start), bool)
    for _ in range(_MOST_STEPS):
        before = newton.over_linked(newton.decrement)
        if not (moving := (before > tolerance) & ~stuck).any():
            break
        values, eased = newton.take(damping, moving)
        stuck |= newton.over_linked(np.abs(values - newton.values).sum(axis=1)) == 0
        newton = newton.next_from(values, moving)
        # This near the minimum, rounding hides an overshoot from the loss, but not from the gradient.
        overshot = moving & (before < _NEAR_MINIMUM) & (newton.over_linked(newton.decrement) > before)
        damping = np.where(overshot, np.maximum(8 * damping, 0.5), eased)
    converged = newton.over_linked(newton.decrement) <= max(tolerance, _NEAR_MINIMUM)  # rounding may stop it short
    return Solution(newton.values, newton.quadratic.value, newton.quadratic.information, converged)


def solve_best(loss: Loss, constraints: Constraints, starts: list[Floats]) -> Solution:
    """Minimise from several starts, and keep each block's lowest minimum."""
    first = solve(loss, constraints, starts[0])
    if len(starts) == 1:
        return first
    values, lowest = first.values.copy(), first.rank
    for turn, start in enumerate(starts[1:], 1):
        untried = (np.abs(start - np.array(starts[:turn])) > _SAME_START).any(axis=2).all(axis=0)
        untried[constraints.linked] = untried[constraints.linked].any()
        if untried.any():
            subset = Subset(loss, first.values, untried)
            other = solve(subset, constraints.take(untried, constraints.width), start[untried])
            better = other.rank < lowest[untried]
            places = np.flatnonzero(untried)[better]
            values[places], lowest[places] = other.values[better], other.rank[better]
    return solve(loss, constraints, values)


def squared_length(step: Floats, information: Floats) -> Floats:
    """stepᵀ information step, for each block."""
    length: Floats = np.einsum("bp,bpq,bq->b", step, information, step)
    return length
