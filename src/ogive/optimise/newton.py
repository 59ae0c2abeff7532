"""The one solver: damped Newton steps on all items at once. Items meet only through shared parameters."""

from dataclasses import dataclass

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.optimise import blocks
from ogive.optimise.constraints import Constraints
from ogive.optimise.loss import Loss, Part, Quadratic

_ROUNDING = 1e-14  # relative changes in a loss below this are noise
_CANCELLED = 1e-14  # a variance that is this small beside its parts is only their rounding
_RETRIES = 12
_NEAR = 1e-8
_FEW = 8  # items go on apart once they are under one in this many
_SAME_START = 1e-4


@dataclass(frozen=True)
class Solution:
    values: Floats
    loss: Floats
    information: Floats
    converged: Flags

    @property
    def rank(self) -> Floats:
        """Lower is better. Of equal minima, one that converged is the better."""
        return np.asarray(np.nan_to_num(self.loss, nan=np.inf) + 1e-7 * ~self.converged)


@dataclass(frozen=True)
class Newton:
    """The loss near one point, in terms of the free parameters."""

    constraints: Constraints
    values: Floats
    quadratic: Quadratic
    gradient: Floats
    information: Floats
    room: tuple[Floats, Floats]
    held: Flags
    """Absent, or on a bound that the gradient pushes against."""
    full_step: Floats

    @classmethod
    def at(cls, loss: Loss, constraints: Constraints, values: Floats) -> "Newton":
        return cls.of(loss.quadratic(values), constraints, values)

    @classmethod
    def of(cls, quadratic: Quadratic, constraints: Constraints, values: Floats) -> "Newton":
        gradient = constraints.gather(quadratic.gradient)
        information = constraints.gather_information(quadratic.information)
        down, up = room = constraints.room(values)
        push = constraints.pooled(gradient)
        held = ((down >= 0) & (push > 0)) | ((up <= 0) & (push < 0))
        held[:, : constraints.own] |= ~constraints.feeding[:, : constraints.own]
        full_step = blocks.solve(information, -gradient, held, constraints.own)
        return cls(constraints, values, quadratic, gradient, information, room, held, full_step)

    @property
    def decrement(self) -> Floats:
        """Each item's part in the squared gradient, measured in standard errors: 0 at a minimum."""
        return squared_length(self.full_step, self.information)

    @property
    def cramped(self) -> Flags:
        """Items whose step is not small beside their distance from a bound."""
        down, up = self.room
        return np.asarray((4 * np.abs(self.full_step) > np.minimum(-down, up)).any(axis=1))

    def descend(self, loss: Loss, damping: Floats, moving: Flags) -> tuple[Floats, Floats]:
        """Values with a loss no higher, and the damping to try next. Each item is damped as much as it needs."""
        values, damping, pending = self.values.copy(), damping.copy(), moving.copy()
        for _ in range(_RETRIES):
            step = self._step(damping) * pending[:, None]
            trial = self.constraints.moved(self.values, step)
            promised = self.jointly(-(self.gradient * step).sum(axis=1) - squared_length(step, self.information) / 2)
            gained = self.jointly(self.quadratic.value - loss.value(trial, pending))
            noise = self.jointly(_ROUNDING * (1 + np.abs(self.quadratic.value)))
            # A step cut short by two bounds at once may promise nothing, or go nowhere; more damping mends that.
            accepted = pending & (promised > 0) & (gained >= 0.1 * promised - noise)
            values[accepted] = trial[accepted]
            damping[accepted & (gained >= 0.5 * promised - noise)] /= 5
            pending &= ~accepted
            if not pending.any():
                break
            damping[pending] = np.maximum(8 * damping[pending], 1e-4)
        return values, np.where(damping < 1e-9, 0, np.minimum(damping, 1e30))

    def moved(self, loss: Loss, values: Floats, moving: Flags) -> "Newton":
        """At new values. A few slow items then cost nothing for all those that have arrived."""
        quadratic = loss.quadratic(values, moving)
        for new, old in zip(quadratic, self.quadratic, strict=True):
            new[~moving] = old[~moving]
        return self.of(quadratic, self.constraints, values)

    def jointly(self, by_item: Floats) -> Floats:
        """Items that share a parameter stand or fall together."""
        if not self.constraints.shared:
            return by_item
        linked = self.constraints.linked
        return np.where(linked, by_item[linked].sum(), by_item)

    def _step(self, damping: Floats) -> Floats:
        """The damped step. A parameter that would cross a bound stops on it, and the others adjust to that."""
        information, step, held = self.information, self.full_step, self.held
        if damping.any():
            diagonal = damping[:, None, None] * np.eye(step.shape[1])
            information = information * (1 + diagonal) + 1e-6 * diagonal * self.constraints.feeding[:, None]
            step = blocks.solve(information, -self.gradient, held, self.constraints.own)
        for _ in range(step.shape[1]):
            allowed = np.clip(step, *self.room)
            if (allowed == step).all():
                break
            held = held | (allowed != step)
            pinned = allowed * held
            pull = -self.gradient - (information @ pinned[:, :, None])[:, :, 0]
            step = pinned + blocks.solve(information, pull, held, self.constraints.own)
        return step


def solve(
    loss: Loss, constraints: Constraints, start: Floats, *, tolerance: float = 1e-12, steps: int = 200
) -> Solution:
    """Minimise from `start`, until each item's Newton decrement is under the tolerance."""
    newton = _settled(loss, constraints, constraints.impose(start), np.zeros(len(start)), tolerance, steps)
    # Rounding or slow progress may stop it short of that, yet within a ten-thousandth of a standard error.
    converged = newton.jointly(newton.decrement) <= max(tolerance, _NEAR)
    return Solution(newton.values, newton.quadratic.value, newton.quadratic.information, converged)


def solve_apart(
    loss: Loss, constraints: Constraints, values: Floats, which: Flags, damping: Floats, tolerance: float, steps: int
) -> Floats:
    """With some items' own parameters minimised. Among many items a few are always slow, and this spares the rest."""
    part, values = Part(loss, values, which), values.copy()
    values[which] = _settled(part, constraints.apart(which), values[which], damping[which], tolerance, steps).values
    return values


def _settled(
    loss: Loss, constraints: Constraints, values: Floats, damping: Floats, tolerance: float, steps: int
) -> Newton:
    newton, stuck = Newton.at(loss, constraints, values), np.zeros(len(values), bool)
    for left in range(steps, 0, -1):
        before = newton.jointly(newton.decrement)
        moving = (before > tolerance) & ~stuck
        if not moving.any():
            break
        if _FEW * (moving.sum() + _FEW) < len(moving) and not constraints.linked[moving].any():
            values = solve_apart(loss, constraints, newton.values, moving, damping, tolerance, left)
            return newton.moved(loss, values, moving)
        values, eased = newton.descend(loss, damping, moving)
        stuck |= newton.jointly(np.abs(values - newton.values).sum(axis=1)) == 0
        newton = newton.moved(loss, values, moving)
        # This near the minimum, rounding hides an overshoot from the loss, but not from the gradient.
        overshot = moving & (before < _NEAR) & (newton.jointly(newton.decrement) > before)
        damping = np.where(overshot, np.maximum(8 * damping, 0.5), eased)
    return newton


def solve_best(loss: Loss, constraints: Constraints, starts: list[Floats]) -> Solution:
    """Minimise from several starts, and keep each item's lowest."""
    first = solve(loss, constraints, starts[0])
    if len(starts) == 1:
        return first
    values, lowest = first.values.copy(), first.rank
    for turn, start in enumerate(starts[1:], 1):
        fresh = (np.abs(start - np.array(starts[:turn])) > _SAME_START).any(axis=2).all(axis=0)
        fresh[constraints.linked] = fresh[constraints.linked].any()
        if fresh.any():
            found = solve(Part(loss, first.values, fresh), constraints.take(fresh, constraints.own), start[fresh])
            better = found.rank < lowest[fresh]
            places = np.flatnonzero(fresh)[better]
            values[places], lowest[places] = found.values[better], found.rank[better]
    return solve(loss, constraints, values)


def free_covariance(
    information: Floats, constraints: Constraints, values: Floats, score_variance: Floats | None = None
) -> Floats:
    """Items x columns x columns. A parameter on a bound counts as known.

    Given the variance of the gradient as well as the information, it is the sandwich estimate.
    """
    filling = None if score_variance is None else constraints.gather_information(score_variance)
    held = ~constraints.estimated(values)
    return blocks.inverse(constraints.gather_information(information), held, constraints.own, filling)


def delta_method(jacobian: Floats, covariance: Floats) -> Floats:
    """The covariance of a function of the estimates, for each item."""
    result = jacobian @ covariance @ jacobian.swapaxes(1, 2)
    # In a function that is held fixed, such as b, the parts cancel, and leave only their rounding.
    parts = (np.abs(jacobian) @ np.abs(covariance) * np.abs(jacobian)).sum(axis=2)
    held = np.abs(np.diagonal(result, axis1=1, axis2=2)) < _CANCELLED * parts
    return np.where(held[:, :, None] | held[:, None, :], 0, result)


def squared_length(step: Floats, information: Floats) -> Floats:
    length: Floats = np.einsum("ip,ipq,iq->i", step, information, step)
    return length
