"""Seeded answers from formulas written out here, so that no test leans on the families that it checks."""

import numpy as np

import ogive


def logistic(x):
    return 1 / (1 + np.exp(-x))


def binary_items(count, seed=0):
    random = np.random.default_rng(seed)
    return random.uniform(0.8, 2.0, count), random.permutation(np.linspace(-1.6, 1.6, count))


def binary(theta, a, b, c=0.0, d=1.0, seed=1):
    chances = c + (d - c) * logistic(a * (theta[:, None] - b))
    return (np.random.default_rng(seed).random(chances.shape) < chances).astype(float)


def graded(theta, a, b, seed=1):
    """`b` is items x thresholds. The ratings start at 1."""
    above = logistic(np.asarray(a)[:, None] * (theta[:, None, None] - b))
    return 1.0 + (np.random.default_rng(seed).random((*above.shape[:2], 1)) < above).sum(axis=2)


def adjacent(theta, a, b, seed=1):
    odds = np.exp(np.cumsum(np.asarray(a)[:, None] * (theta[:, None, None] - b), axis=2))
    odds = np.concatenate([np.ones((*odds.shape[:2], 1)), odds], axis=2)
    below = np.cumsum(odds / odds.sum(axis=2, keepdims=True), axis=2)[:, :, :-1]
    return 1.0 * (np.random.default_rng(seed).random((*below.shape[:2], 1)) > below).sum(axis=2)


def abilities(persons, seed=0):
    return np.random.default_rng([seed, 99]).normal(size=persons)


def exam(persons=800, items=12, seed=0):
    return binary(abilities(persons, seed), *binary_items(items), seed=[seed, 1])


def thresholds(items, count=3):
    return np.linspace(-0.7, 0.7, items)[:, None] + np.linspace(-1.1, 1.1, count)


def survey(persons=800, items=8, seed=0):
    return graded(abilities(persons, seed), binary_items(items)[0], thresholds(items), seed=[seed, 1])


def letters(scores, seed=2):
    """Right answers as A, and wrong ones as B, C or D."""
    wrong = np.random.default_rng(seed).choice(list("BCD"), scores.shape)
    return {f"Q{index + 1}": column.tolist() for index, column in enumerate(np.where(scores == 1, "A", wrong).T)}


def with_gaps(scores, share, seed=3):
    return np.where(np.random.default_rng(seed).random(scores.shape) < share, np.nan, scores)


def responses(scores, **options):
    return ogive.Responses(scores, **options)


def estimates(fit, parameter, form="irt", column="estimate"):
    table = fit.parameters(form)
    return table.filter(table["parameter"] == parameter)[column].to_numpy()
