"""A calibration's uncertainty on the reported scale, by the delta method from that of its free parameters."""

import numpy as np

from ogive.analyses.irt.sample import Sample
from ogive.arrays import Floats
from ogive.errors import InputError
from ogive.latent import louis
from ogive.optimise.covariance import delta_method


def of_items(sample: Sample) -> Floats:
    """The covariances of the fitted items: items x parameters x parameters. NaN for one with no finite estimate."""
    model = sample.model
    jacobian = sample.anchored.jacobian(model.constraints, model.values, sample.scale)
    return np.where(model.diverged[:, None, None], np.nan, delta_method(jacobian, sample.covariances.items))


def of_groups(sample: Sample) -> Floats:
    """Groups x 2: the standard errors of the mean and of the variance. NaN for one that is fixed or not finite.

    A group with moments (m, v) on the standard scale is reported as (mean + sd x m, sd² x v).
    """
    population, sd, covariances = sample.model.population, sample.scale.sd, sample.covariances.groups
    moments, by_parameter = population.moments()
    jacobian = np.zeros((len(moments), 2, covariances.shape[1]))
    jacobian[:, :, : by_parameter.shape[2]] = by_parameter * [[sd], [sd**2]]
    derivatives = {"mean": np.array([1, 0]), "sd": moments * [1, 2 * sd]}
    for slot, name in enumerate(sample.anchored.weights, -len(sample.anchored.weights)):
        jacobian[:, :, slot] = derivatives[name]
    variances = delta_method(jacobian, covariances).diagonal(axis1=1, axis2=2)
    return np.sqrt(np.where((variances > 0) & ~population.diverged[:, None], variances, np.nan))


def wald_test(sample: Sample, one: int, other: int) -> tuple[float, int]:
    """That two of the fitted items have the same parameters: the statistic, or NaN, and its degrees of freedom."""
    model = sample.model
    if louis.is_approximate(model):
        raise InputError(f"A Wald test takes up to {louis.MOST_PARAMETERS:,} parameters. Use the likelihood ratio.")
    covariance, numbers = sample.observed_information(sample.packed).joint_covariance()
    matrix, rows = louis.joint_constraints(model)[0].matrix, numbers[[one, other]].ravel()
    contrast = np.hstack([matrix[one], -matrix[other]])[: model.items.width]
    variance = contrast @ covariance[np.ix_(rows, rows)] @ contrast.T
    if np.isnan(variance).any():
        return np.nan, 0
    difference = model.values[one] - model.values[other]
    solved, _, rank, _ = np.linalg.lstsq(variance, difference, rcond=1e-10)
    return float(difference @ solved), int(rank)
