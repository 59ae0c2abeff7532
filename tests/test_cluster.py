"""On a real local cluster of worker processes."""

import os
import signal

import numpy as np
import polars as pl
import pytest
import simulated
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

import ogive
from ogive.cli import main
from ogive.progress import listening

KEY = "A" * 10


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def exam(tmp_path_factory):
    """The last file is one person, and so lacks most options."""
    folder, frame = tmp_path_factory.mktemp("parts"), pl.DataFrame(simulated.letters(simulated.exam(3001, 10)))
    for number, part in enumerate(frame.iter_slices(750)):
        part.write_parquet(folder / f"{number}.parquet")
    return folder, ogive.Responses(frame, key=KEY)


def assert_same(one, other):
    assert one.select(pl.col(pl.String, pl.Boolean)).equals(other.select(pl.col(pl.String, pl.Boolean)))
    assert_allclose(*(own.select(pl.exclude(pl.String, pl.Boolean)) for own in (one, other)), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("model", ["3pl", "nominal"])
def test_calibration_and_scores_equal_those_of_one_process(client, exam, model):
    parts, alone = ogive.Partitions(exam[0], key=KEY), ogive.calibrate(exam[1], model)
    fit = ogive.calibrate(parts, model, client=client)
    assert_same(fit.parameters(), alone.parameters())
    assert fit.bic == pytest.approx(alone.bic)
    assert_same(fit.bank.score(parts, "wle", client=client), alone.bank.score(exam[1], "wle"))
    with pytest.raises(ogive.InputError, match="on a cluster"):
        fit.item_fit()


def test_classical_statistics_equal_those_of_one_process(client, exam):
    pooled, alone = (
        ogive.classical(ogive.Partitions(exam[0], key=KEY), pass_mark=5, client=client),
        ogive.classical(exam[1], pass_mark=5),
    )
    for name in ("items", "options", "test"):
        assert_same(getattr(pooled, name), getattr(alone, name))
    assert_same(pooled.persons.drop("person"), alone.persons.drop("person").unique().sort("total"))


def test_anchors_pretest_items_and_unreached_answers_are_as_in_one_process(client, tmp_path):
    base = ogive.calibrate(ogive.Responses(simulated.letters(simulated.exam(2000, 10)), key=KEY, points={"Q3": 0})).bank
    scores = simulated.exam(3000, 10, seed=1)
    scores[::2, 0] = 1  # an exposed anchor
    answers = simulated.letters(scores)
    for name in ("Q8", "Q9", "Q10"):
        answers[name][::7] = [None] * 429
    for number, part in enumerate((frame := pl.DataFrame(answers)).iter_slices(1500)):
        part.write_parquet(tmp_path / f"{number}.parquet")
    spread, alone = ogive.calibrate(tmp_path, anchors=base, client=client), ogive.calibrate(frame, anchors=base)
    assert spread.anchors.filter("drifting")["item"].to_list() == ["Q1"]
    assert_allclose(spread.curves.values, alone.curves.values, atol=1e-5)
    assert_same(spread.bank.score(tmp_path, client=client), spread.bank.score(frame))
    assert spread.bank.by_item()["status"][2] == "pretest"
    options = {"key": KEY, "points": {"Q3": 0}}
    pooled = ogive.classical(ogive.Partitions(tmp_path, **options), client=client)
    assert_same(pooled.items, ogive.classical(ogive.Responses(frame, **options)).items)


def test_ratings_with_gaps_from_the_command_line(client, tmp_path):
    frame = pl.DataFrame(
        simulated.with_gaps(simulated.survey(900, 5), 0.2), schema=[f"R{number}" for number in range(5)]
    )
    for number, part in enumerate(frame.iter_slices(300)):
        part.write_parquet(tmp_path / f"{number}.parquet")
    with pytest.raises(SystemExit, match="0"):
        main(["calibrate", str(tmp_path), "--scheduler", client.scheduler.address, "-o", str(tmp_path / "bank.json")])
    assert_same(ogive.ItemBank.read(tmp_path / "bank.json").parameters(), ogive.calibrate(frame).bank.parameters())
    with pytest.raises(ogive.InputError, match="a score on every item"):
        ogive.classical(tmp_path, client=client)


def test_a_worker_that_is_killed_mid_fit_changes_nothing(client, exam):
    parts, victims = ogive.Partitions(exam[0], key=KEY), list(client.run(os.getpid).values())[:1]
    expected = ogive.calibrate(parts, client=client).curves.values
    with listening(lambda stage, share: share > 0 and victims and os.kill(victims.pop(), signal.SIGKILL)):
        found = ogive.calibrate(parts, client=client).curves.values
    assert not victims
    assert np.array_equal(found, expected)
