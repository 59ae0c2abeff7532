"""The one solver: damped Newton steps on all items at once.

Items meet only through shared parameters. Those are eliminated by the Schur complement, so a step costs one small
solve an item, whatever their number.
"""

from dataclasses import dataclass

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.estimation.constraints import Constraints
from ogive.estimation.loss import Loss, Quadratic

_RIDGE = 1e-13  # lets a flat direction be solved for
_ROUNDING = 1e-14  # relative changes in a loss below this are noise
_RETRIES = 12


@dataclass(frozen=True)
class Solution:
    values: Floats
    loss: Floats
    information: Floats
    converged: Flags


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
        quadratic = loss.quadratic(values)
        gradient = constraints.gather(quadratic.gradient)
        information = constraints.gather_information(quadratic.information)
        down, up = room = constraints.room(values)
        push = constraints.pooled(gradient)
        held = ((down >= 0) & (push > 0)) | ((up <= 0) & (push < 0))
        held[:, : constraints.own] |= ~constraints.feeding[:, : constraints.own]
        full_step = _solve(information, -gradient, held, constraints.own)
        return cls(constraints, values, quadratic, gradient, information, room, held, full_step)

    @property
    def decrement(self) -> Floats:
        """Each item's part in the squared gradient, measured in standard errors: 0 at a minimum."""
        return _squared_length(self.full_step, self.information)

    def descend(self, loss: Loss, damping: Floats, moving: Flags) -> tuple[Floats, Floats]:
        """Values with a loss no higher, and the damping to try next. Each item is damped as much as it needs."""
        values, damping, pending = self.values.copy(), damping.copy(), moving.copy()
        for _ in range(_RETRIES):
            step = self._step(damping) * pending[:, None]
            trial = self.constraints.moved(self.values, step)
            promised = -(self.gradient * step).sum(axis=1) - _squared_length(step, self.information) / 2
            gained = self.quadratic.value - loss.value(trial)
            noise = _ROUNDING * (1 + np.abs(self.quadratic.value))
            promised, gained, noise = (self.jointly(part) for part in (promised, gained, noise))
            # A step cut short by two bounds at once may promise nothing, or go nowhere; more damping mends that.
            accepted = pending & (promised > 0) & (gained >= 0.1 * promised - noise)
            values[accepted] = trial[accepted]
            damping[accepted & (gained >= 0.5 * promised - noise)] /= 5
            pending &= ~accepted
            if not pending.any():
                break
            damping[pending] = np.maximum(8 * damping[pending], 1e-4)
        return values, np.where(damping < 1e-9, 0, np.minimum(damping, 1e30))

    def jointly(self, by_item: Floats) -> Floats:
        """Items that share a parameter stand or fall together."""
        if not self.constraints.shared:
            return by_item
        linked = self.constraints.feeding[:, self.constraints.own :].any(axis=1)
        return np.where(linked, by_item[linked].sum(), by_item)

    def _step(self, damping: Floats) -> Floats:
        """The damped step. A parameter that would cross a bound stops on it, and the others adjust to that."""
        information, step, held = self.information, self.full_step, self.held
        if damping.any():
            information = information * (1 + damping[:, None, None] * np.eye(step.shape[1]))
            information = (
                information + damping[:, None, None] * 1e-6 * np.eye(step.shape[1]) * self.constraints.feeding[:, None]
            )
            step = _solve(information, -self.gradient, held, self.constraints.own)
        for _ in range(step.shape[1]):
            allowed = np.clip(step, *self.room)
            if (allowed == step).all():
                break
            held = held | (allowed != step)
            pinned = allowed * held
            pull = -self.gradient - (information @ pinned[:, :, None])[:, :, 0]
            step = pinned + _solve(information, pull, held, self.constraints.own)
        return step


def solve(
    loss: Loss, constraints: Constraints, start: Floats, *, tolerance: float = 1e-12, steps: int = 200
) -> Solution:
    """Minimise from `start`, until each item's Newton decrement is under the tolerance."""
    newton = Newton.at(loss, constraints, constraints.impose(start))
    damping = np.zeros(len(start))
    stuck = np.zeros(len(start), bool)
    for _ in range(steps):
        moving = (newton.jointly(newton.decrement) > tolerance) & ~stuck
        if not moving.any():
            break
        values, damping = newton.descend(loss, damping, moving)
        stuck |= newton.jointly(np.abs(values - newton.values).sum(axis=1)) == 0
        newton = Newton.at(loss, constraints, values)
    converged = newton.jointly(newton.decrement) <= tolerance
    return Solution(newton.values, newton.quadratic.value, newton.quadratic.information, converged)


def solve_best(loss: Loss, constraints: Constraints, starts: list[Floats]) -> Solution:
    """Minimise from several starts, and keep each item's lowest."""
    solutions = [solve(loss, constraints, start) for start in starts]
    if len(solutions) == 1:
        return solutions[0]
    # Of equal minima, one that converged is the better.
    best = np.argmin([solution.loss + 1e-7 * ~solution.converged for solution in solutions], axis=0)
    return solve(loss, constraints, np.array([solution.values for solution in solutions])[best, np.arange(len(best))])


def free_covariance(information: Floats, constraints: Constraints, values: Floats) -> Floats:
    """Items x columns x columns, from each item's information. A parameter on a bound counts as known."""
    held, own = ~constraints.estimated(values), constraints.own
    blocks = _without(constraints.gather_information(information), held)
    inverse = np.zeros_like(blocks)
    inverse[:, :own, :own] = np.linalg.inv(blocks[:, :own, :own])
    if constraints.shared:
        reach = inverse[:, :own, :own] @ blocks[:, :own, own:]
        follows = np.concatenate([-reach, np.tile(np.eye(constraints.shared), (len(blocks), 1, 1))], axis=1)
        inverse += follows @ np.linalg.inv(_schur(blocks, reach, own)) @ follows.swapaxes(1, 2)
    return np.where(held[:, :, None] | held[:, None, :], 0, inverse)


def delta_method(jacobian: Floats, covariance: Floats) -> Floats:
    """The covariance of a function of the estimates, for each item."""
    return jacobian @ covariance @ jacobian.swapaxes(1, 2)


def _solve(information: Floats, pull: Floats, held: Flags, own: int) -> Floats:
    blocks, pull = _without(information, held), np.where(held, 0, pull)[:, :, None]
    if blocks.shape[1] == own:
        return np.asarray(np.linalg.solve(blocks, pull)[:, :, 0], float)
    solved = np.linalg.solve(blocks[:, :own, :own], np.concatenate([pull[:, :own], blocks[:, :own, own:]], axis=2))
    alone, reach = solved[:, :, :1], solved[:, :, 1:]
    common = np.linalg.solve(_schur(blocks, reach, own), (pull[:, own:] - blocks[:, own:, :own] @ alone).sum(axis=0))
    return np.concatenate([(alone - reach @ common)[:, :, 0], np.tile(common.T, (len(blocks), 1))], axis=1)


def _schur(blocks: Floats, reach: Floats, own: int) -> Floats:
    complement: Floats = (blocks[:, own:, own:] - blocks[:, own:, :own] @ reach).sum(axis=0)
    return complement


def _without(information: Floats, held: Flags) -> Floats:
    """With held parameters cut loose from the others, and every block invertible."""
    blocks = np.where(held[:, :, None] | held[:, None, :], 0, information)
    diagonal = np.arange(held.shape[1])
    blocks[:, diagonal, diagonal] += held + _RIDGE * blocks[:, diagonal, diagonal] + 1e-20
    return blocks


def _squared_length(step: Floats, information: Floats) -> Floats:
    length: Floats = np.einsum("ip,ipq,iq->i", step, information, step)
    return length
