"""The covariance of marginal maximum likelihood estimates, from the observed information by Louis's identity.

The information in the expected counts is that of known abilities. Taking away the posterior covariance of each person's
score leaves the information in the answers alone. With sampling weights, the result is the sandwich estimate.

Items and groups are estimated together, so arrays here are `stacked`: a block for each item, and then for each group.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ogive.arrays import Flags, Floats, Integers
from ogive.latent.em import EMState
from ogive.latent.model import LatentModel, stacked
from ogive.optimise.constraints import Constraints
from ogive.optimise.covariance import free_covariance, hessian

MOST_PARAMETERS = 3_000
"""Above this many, the whole information matrix is too large, and each item's covariance is found by itself."""


class Covariances(NamedTuple):
    """Of the free parameters. NaN where the likelihood is not peaked."""

    items: Floats
    """Items x columns x columns, as the items' constraints have them."""
    groups: Floats
    """Groups x columns x columns: each group's parameters, then the shared ones, such as the scale's mean and SD."""


def is_approximate(model: LatentModel) -> bool:
    return int(model.estimable.sum()) > MOST_PARAMETERS


def joint_constraints(model: LatentModel) -> tuple[Constraints, Floats]:
    """The constraints and the values of items and groups as one problem. No slot moves a group."""
    items, groups = model.constraints, model.population.constraints
    local = stacked(items.matrix[:, :, : items.width], groups.matrix)
    slots = stacked(items.matrix[:, :, items.width :], groups.matrix[:, :, :0])
    index = np.vstack([items.shared_index, np.tile(items.shared_index[0], (len(groups.matrix), 1))])
    present = stacked(np.ones(items.offset.shape, bool), np.ones(groups.offset.shape, bool))
    lower = np.where(present, stacked(items.lower, groups.lower), -np.inf)
    upper = np.where(present, stacked(items.upper, groups.upper), np.inf)
    joint = Constraints(np.concatenate([local, slots], 2), stacked(items.offset, groups.offset), lower, upper, index)
    return joint, stacked(model.values, model.population.values)


@dataclass(frozen=True)
class ObservedInformation:
    state: EMState[Any]
    sampling_weights: bool
    more_information: Floats | None = None
    """Items x columns x columns, from priors that couple the items. The approximation leaves it out."""

    def covariances(self, reference_people: float) -> Covariances:
        """`reference_people` is the effective size of the reference group, which only the approximation needs."""
        model = self.state.model
        if is_approximate(model):
            blocks = self._block_by_block(reference_people)
        else:
            covariance, numbers = self.joint_covariance()
            blocks = covariance[numbers[:, :, None], numbers[:, None, :]]
        count = len(model.items)
        of_items, of_groups = self._columns(model.values), self._columns(model.population.values)
        return Covariances(blocks[:count, of_items][:, :, of_items], blocks[count:, of_groups][:, :, of_groups])

    def joint_covariance(self) -> tuple[Floats, Integers]:
        """Of all free parameters together; and, as blocks x columns, the row of each. Row -1 is all zeros."""
        estimable, (constraints, values) = self.state.model.estimable, self._joint
        information = -self._score_products(whole=True, of_means=False)
        places = np.cumsum(estimable).reshape(estimable.shape) - 1
        block, one, other = np.nonzero(estimable[:, :, None] & estimable[:, None, :])
        information[places[block, one], places[block, other]] += self._complete_information()[block, one, other]
        matrix, numbers = constraints.sparse_matrix(estimable, constraints.interior(values))
        information = np.pad(matrix.T @ (matrix.T @ information).T, (0, 1))
        if self.more_information is not None:
            rows = numbers[: len(self.more_information), self._columns(self.state.model.values)]
            np.add.at(information, (rows[:, :, None], rows[:, None, :]), self.more_information)
        covariance, flat = _inverse_where_peaked(information[:-1, :-1])
        if self.sampling_weights:
            middle = self._score_products(whole=True, of_means=True)
            covariance = covariance @ (matrix.T @ (matrix.T @ middle).T) @ covariance
        covariance[flat] = np.nan
        return np.pad(covariance, (0, 1)), numbers

    def _block_by_block(self, reference_people: float) -> Floats:
        """Each block's covariance as if the others were known, plus what they all share: doubt about the scale.

        From n people, ability's mean has a variance of 1 / n and its SD one of 1 / 2n. Priors on slopes pin it further.
        """
        model, (constraints, values) = self.state.model, self._joint
        information = self._complete_information() - self._score_products(whole=False, of_means=False)
        middle = self._score_products(whole=False, of_means=True) if self.sampling_weights else None
        flat = np.linalg.eigvalsh(free_covariance(information, constraints, values)).min(axis=1) < -1e-12
        covariance = free_covariance(information, constraints, values, middle)
        curvature, population = self.state.item_loss.penalty.quadratic(model.values).information, model.population
        of_groups = (population.rescaled(*change) - population.values for change in ((1, 1), (0, 2)))
        precisions = reference_people, 2 * reference_people
        of_items = model.items.rescaling_derivatives(model.values)
        for *moves, precision in zip(of_items, of_groups, precisions, strict=True):
            free_move = constraints.nearest_free(constraints.offset + stacked(*moves))
            variance = 1 / (precision + np.einsum("ip,ipq,iq->", moves[0], curvature, moves[0]))
            covariance += variance * free_move[:, :, None] * free_move[:, None, :]
        covariance[flat] = np.nan
        return covariance

    def _complete_information(self) -> Floats:
        """What the information would be if abilities were known."""
        state, population = self.state, self.state.model.population
        information = stacked(
            hessian(state.item_loss, state.model.constraints, state.model.values),
            hessian(state.population_loss, population.constraints, population.values),
        )
        information[~np.isfinite(information).all(axis=(1, 2))] = 0  # at the edge of what a family allows: no peak
        return information

    def _columns(self, values: Floats) -> list[int]:
        """Of the joint problem's columns, those of the items or of the groups: their parameters', and the slots."""
        constraints = self._joint[0]
        return [*range(values.shape[1]), *range(constraints.width, constraints.matrix.shape[2])]

    def _score_products(self, *, whole: bool, of_means: bool) -> Floats:
        return np.asarray(self.state.integration.score_products(self.state.model, whole=whole, of_means=of_means))

    @cached_property
    def _joint(self) -> tuple[Constraints, Floats]:
        return joint_constraints(self.state.model)


def _inverse_where_peaked(information: Floats) -> tuple[Floats, Flags]:
    """The inverse along the eigenvectors that have positive curvature; and the parameters that lie along the others."""
    scale = np.sqrt(np.maximum(np.abs(information.diagonal()), 1e-100))
    curvatures, directions = np.linalg.eigh(information / scale / scale[:, None])
    peaked = curvatures > 1e-7  # with the diagonal scaled to 1, a smaller eigenvalue is rounding
    inverse = (directions[:, peaked] / curvatures[peaked]) @ directions[:, peaked].T / scale / scale[:, None]
    return inverse, (directions[:, ~peaked] ** 2).sum(axis=1) > 1e-4  # a squared share in the flat directions
