"""The same answers to the same items get the same score, whichever cohort a bank was calibrated on."""

import json
import subprocess
import sys

import numpy as np
import pytest
import simulated
from pytest import approx
from simulated import abilities, binary, binary_items, estimates

import ogive

A, B = binary_items(24)


def cohort(mean=0.0, sd=1.0, b=B, persons=2000, seed=1):
    return binary(mean + sd * abilities(persons, seed), A, b, seed=[seed, 7])


@pytest.fixture(scope="module")
def base():
    return ogive.calibrate(cohort(seed=0)).bank.with_reporting(500, 100)


@pytest.mark.parametrize("method", ["eap", "map", "sum"])
def test_scores_do_not_follow_the_cohort(base, method, saved):
    answers, bank = cohort(persons=30), base
    for year, (mean, sd) in enumerate([(0.7, 1), (-0.7, 1.4)], 1):
        fit = ogive.calibrate(cohort(mean, sd, seed=year), anchors=bank)
        bank = ogive.ItemBank.read(saved(fit.bank.with_reporting(500, 100).to_json(), "bank.json"))
        assert bank.mean == approx(mean, abs=0.1)
        assert bank.score(answers, method).equals(base.score(answers, method))


def test_a_linked_bank_scores_as_its_base_does(base):
    answers = cohort(0.8)
    linked = ogive.link(ogive.calibrate(answers).bank, base).bank.with_reporting(500, 100)
    assert linked.score(answers)["scaled"].mean() == approx(base.score(answers)["scaled"].mean(), abs=3)


def test_a_link_carries_the_standard_errors_along(base):
    own = ogive.calibrate(cohort(0.8, 1.3)).bank
    found = ogive.link(own, base)
    assert estimates(found.bank, "b", column="se") == approx(found.slope * estimates(own, "b", column="se"))


def test_plausible_values_still_describe_the_cohort(base):
    answers = cohort(0.8)
    draws = ogive.calibrate(answers, anchors=base.select(base.items[:6])).bank.plausible_values(answers, seed=1)
    assert draws["scaled_pv1"].mean() == approx(580, abs=8)


def test_a_reporting_scale_that_would_undo_the_equating_is_refused(base, saved):
    document = json.loads(base.to_json())
    document["groups"][0]["mean"] = 0.5  # as in an anchored bank of format 1
    bank = ogive.calibrate(cohort(), anchors=saved(json.dumps(document), "base.json")).bank
    with pytest.raises(ogive.InputError, match="undo the equating"):
        bank.with_reporting(500, 100)
    assert bank.with_reporting(50, 10).reporting.slope == 10


@pytest.mark.parametrize("model", ["2pl", "rasch", "3pl", "graded", "gpcm"])
def test_drifted_anchors_are_freed(model):
    a, moved = np.ones(24) if model == "rasch" else A, -1.0 * (np.arange(24) < 3)

    def sitting(drift, seed):
        theta = abilities(3000, seed)
        if model in ("graded", "gpcm"):
            make = simulated.graded if model == "graded" else simulated.adjacent
            return make(theta, a, simulated.thresholds(24) + drift[:, None], seed=seed)
        return binary(theta, a, B / 2 + drift, 0.2 * (model == "3pl"), seed=seed)

    bank = ogive.calibrate(sitting(0 * moved, 1), model).bank
    anchors = bank.select(bank.items[:10])
    fit = ogive.calibrate(sitting(moved, 2), model, anchors=anchors)
    assert fit.anchors.filter("drifting")["item"].to_list() == ["1", "2", "3"]
    assert (fit.anchors["displacement"][:3] < -0.5).all()
    assert (fit.anchors["displacement"][3:].abs() < 0.3).all()
    assert fit.groups["mean"][0] == approx(0, abs=0.08)
    assert [own.split("; ")[0] for own in fit.statuses[2:4]] == ["drifted", "anchor"]
    assert ogive.calibrate(sitting(moved, 2), model, anchors=anchors, keep_drifting=True).groups["mean"][0] > 0.15


def test_chance_frees_no_anchor_in_a_small_class(base):
    fits = [ogive.calibrate(cohort(0.5, persons=40, seed=seed), anchors=base) for seed in range(1, 11)]
    assert sum(fit.anchors["drifting"].sum() for fit in fits) <= 1


def test_forms_that_share_only_their_names_are_refused(base):
    other = binary(abilities(2000), *binary_items(24, seed=5))
    with pytest.raises(ogive.InputError, match="not behave like the same items"):
        ogive.link(ogive.calibrate(other).bank, base)
    with pytest.raises(ogive.InputError, match="not behave like the same items"):
        ogive.calibrate(other, anchors=base)


def test_two_forms_that_both_run_from_easy_to_hard_are_refused():
    forms = [
        binary(abilities(2000, seed), binary_items(30, seed)[0], np.sort(abilities(30, seed + 5)), seed=seed)
        for seed in (1, 2)
    ]
    with pytest.raises(ogive.InputError, match="not behave like the same items"):
        ogive.link(*(ogive.calibrate(own).bank for own in forms))


def test_small_samples_of_the_same_items_still_link():
    for seed in range(1, 9):
        banks = [ogive.calibrate(cohort(b=B / 2, persons=40, seed=own), "rasch").bank for own in (seed, seed + 10)]
        assert ogive.link(*banks).drifting == []


def test_the_command_line_keeps_the_scale_and_lists_the_anchors(base, tmp_path):
    base.save(tmp_path / "base.json")
    ogive.Responses(cohort(0.5)).to_frame().write_csv(tmp_path / "new.csv")
    command = [
        sys.executable,
        "-m",
        "ogive",
        "calibrate",
        "new.csv",
        "--anchors",
        "base.json",
        "--reporting",
        "500,100",
    ]
    for _ in range(2):
        subprocess.run([*command, "-o", "new"], cwd=tmp_path, check=True, capture_output=True)
    assert ogive.ItemBank.read(tmp_path / "new/bank.json").reporting == base.reporting
    assert (tmp_path / "new/anchors.csv").read_text(encoding="utf-8-sig").startswith("item,n,displacement,drifting")
