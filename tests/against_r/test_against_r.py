"""Agreement with R on simulated data. `simulate.py` made the data, and `results.R` the stored results."""

from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ogive

HERE = Path(__file__).parent

# The largest absolute differences allowed. R's results are stored to six decimals.
ROUNDING = 1e-6  # for what has a closed form
REGRESSION = 1e-5
ESTIMATE = 5e-4  # of an item or a group, in a calibration
LOGLIK = 1e-3
SCORE = 2e-4  # a person's ability, and its standard error
# The largest relative difference allowed in a calibration's standard errors.
ERROR = 1e-3


def stored(table, case):
    labels = dict.fromkeys(("case", "category", "person"), pl.String)
    rows = pl.read_csv(HERE / f"results/{table}.csv", schema_overrides=labels, infer_schema_length=None)
    return rows.filter(case=case).drop("case")


@cache
def answers(name):
    return ogive.read(HERE / f"data/{name}.csv", blank="missing")


def assert_agrees(table, expected, keys, *, relative=False, **tolerances):
    """Each of R's rows has one match by `keys`. Each named column is within its tolerance, or null in both."""
    assert len(expected)
    matched = expected.select(keys).join(table, keys, maintain_order="left", nulls_equal=True, validate="1:1")
    assert len(matched) == len(expected)
    for column, tolerance in tolerances.items():
        got, wanted = (rows[column].cast(float).to_numpy() for rows in (matched, expected))
        rtol, atol = (tolerance, 0) if relative else (0, tolerance)
        np.testing.assert_allclose(got, wanted, rtol=rtol, atol=atol, err_msg=column)


ON_A_AND_B = {"a": ("lognormal", 0, 0.2), "b": ("normal", 0, 0.5)}
# The data, the model, and the other options. With 1,000 answers to an item, the default has no prior on slopes.
CALIBRATIONS = {
    "rasch": ("exam", "rasch", {}),
    "1pl": ("exam", "1pl", {}),
    "2pl": ("exam", "2pl", {}),
    "3pl": ("guessing", "3pl", {"priors": None}),
    "graded": ("survey", "graded", {}),
    "gpcm": ("survey", "gpcm", {}),
    "pcm": ("survey", "pcm", {}),
    "rsm": ("survey", "rsm", {}),
    "nominal": ("survey", "nominal", {}),
    "mixed": ("survey", ["graded", "gpcm", "nominal"] * 2, {}),
    "3pl fixed c": ("guessing", "3pl", {"fixed": {"c": 0.2}}),
    "2pl gaps": ("exam_gaps", "2pl", {"priors": None}),
    "graded gaps": ("survey_gaps", "graded", {"priors": None}),
    "2pl groups": ("exam", "2pl", {"group": "group"}),
    "2pl groups gaps": ("exam_gaps", "2pl", {"group": "group", "priors": None}),
    "rasch groups": ("exam", "rasch", {"group": "group"}),
    "graded groups": ("survey", "graded", {"group": "group"}),
    "2pl anchors": ("exam", "2pl", {"anchors": "exam"}),
    "rasch anchors": ("exam", "rasch", {"anchors": "rasch"}),
    "graded anchors": ("survey", "graded", {"anchors": "survey"}),
    "2pl anchors groups": ("exam", "2pl", {"anchors": "exam", "group": "group"}),
    "2pl normal priors": ("exam", "2pl", {"priors": {"a": ("normal", 1, 0.2), "intercept": ("normal", 0, 0.5)}}),
    "graded priors": ("survey", "graded", {"priors": {"a": ("normal", 1, 0.2)}}),
    "rasch priors": ("exam", "rasch", {"priors": {"b": ("normal", 0.5, 0.4)}}),
    "2pl anchors normal priors": (
        "exam",
        "2pl",
        {"anchors": "exam", "priors": {"a": ("normal", 1, 0.15), "intercept": ("normal", 0, 0.5)}},
    ),
    # These four are by R's general optimiser, and all above by mirt.
    "3pl default prior": ("guessing", "3pl", {}),
    "3pl priors": ("guessing", "3pl", {"priors": {"a": ("lognormal", 0.5, 0.3), "c": ("beta", 5, 17)}}),
    "2pl priors": ("exam", "2pl", {"priors": ON_A_AND_B}),
    "2pl anchors priors": ("exam", "2pl", {"anchors": "exam", "priors": ON_A_AND_B}),
}
ANCHOR_OPTIONS = {"exam": {}, "rasch": {"model": "rasch"}, "survey": {"model": "graded", "lowest": 1}}

REGRESSIONS = {
    "logistic": ("exam", "logistic", {}),
    "probit": ("exam", "2pl", {"link": "probit"}),
    "interactions": ("exam", "2pl", {"covariates": "group", "interactions": True}),
    "linear": ("survey", "linear", {}),
    "cumulative": ("survey", "cumulative", {}),
    "adjacent": ("survey", "adjacent", {}),
    "multinomial": ("survey", "multinomial", {}),
}
PARAMETER = ["item", "parameter", "category"]


@cache
def calibrated(case):
    name, model, options = CALIBRATIONS[case]
    if bank := options.get("anchors"):
        anchors = ogive.ItemBank.read(HERE / f"data/{bank}_anchors.csv", scale=1, **ANCHOR_OPTIONS[bank])
        options = options | {"anchors": anchors, "keep_drifting": True}
    return ogive.calibrate(answers(name), model, **options)


def in_both_forms(fit):
    """An asymptote is the same in both, and is there once."""
    return pl.concat([fit.parameters("irt"), fit.parameters("slope-intercept")]).unique(PARAMETER)


@pytest.mark.parametrize("case", CALIBRATIONS)
def test_calibration_reaches_the_estimates_of_r(case):
    fit, expected = calibrated(case), stored("calibration_fits", case).row(0, named=True)
    assert fit.converged
    assert fit.loglik == pytest.approx(expected["loglik"], rel=0, abs=LOGLIK)
    assert fit.free_parameters == expected["free_parameters"]
    assert_agrees(in_both_forms(fit), stored("calibration_parameters", case), PARAMETER, estimate=ESTIMATE)
    assert_agrees(fit.groups, stored("calibration_groups", case), ["group"], mean=ESTIMATE, variance=ESTIMATE)


@pytest.mark.parametrize("case", CALIBRATIONS)
def test_calibration_has_the_standard_errors_of_r(case):
    fit = calibrated(case)
    assert_agrees(in_both_forms(fit), stored("calibration_parameters", case), PARAMETER, se=ERROR, relative=True)
    groups = stored("calibration_groups", case)
    assert_agrees(fit.group_parameters(), groups, ["group"], mean_se=ERROR, variance_se=ERROR, relative=True)


@pytest.mark.parametrize(
    ("case", "method"), pl.read_csv(HERE / "results/scores.csv")["case", "method"].unique(maintain_order=True).rows()
)
def test_scores_are_those_of_mirt(case, method):
    scores = calibrated(case).bank.score(answers(CALIBRATIONS[case][0]), method)
    assert_agrees(scores, stored("scores", case).filter(method=method), ["person"], theta=SCORE, se=SCORE)


@pytest.mark.parametrize("case", REGRESSIONS)
def test_item_regression_is_that_of_glm_lm_and_vglm(case):
    name, model, options = REGRESSIONS[case]
    fit, expected = ogive.regress(answers(name), model, **options), stored("regression_parameters", case)
    assert_agrees(fit.parameters("slope-intercept"), expected, PARAMETER, estimate=REGRESSION, se=REGRESSION)
    assert_agrees(fit.by_item(), stored("regression_fits", case), ["item"], loglik=REGRESSION, aic=REGRESSION)


@pytest.mark.parametrize("name", ["exam", "survey"])
def test_classical_statistics_are_those_of_psych_and_factanal(name):
    statistics = ogive.classical(answers(name))
    columns = dict.fromkeys(("mean", "sd", "item_total", "item_rest", "alpha_if_dropped"), ROUNDING)
    assert_agrees(statistics.items, stored("classical_items", name), ["item"], **columns)
    columns = dict.fromkeys(("estimate", "lower", "upper"), ROUNDING)
    assert_agrees(statistics.test, stored("classical_test", name), ["statistic"], **columns)


def test_the_textbook_dif_test_is_that_of_mantelhaen_test():
    tests, expected = ogive.dif(answers("exam"), "group", purify=False).items, stored("mantel_haenszel", "exam")
    keys = ["item", "group"]
    assert_agrees(tests, expected, keys, effect=ROUNDING)
    assert_agrees(tests, expected.filter("corrected"), keys, statistic=ROUNDING, p=ROUNDING)
    # Where a count is within a half of its expectation, R drops the continuity correction. Ogive's statistic is 0.
    assert_agrees(tests, expected.filter(corrected=False).with_columns(statistic=0.0), keys, statistic=0)
