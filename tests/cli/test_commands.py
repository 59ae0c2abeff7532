import io
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import simulated
from pytest import approx

import ogive
from ogive.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"id": range(600), "sex": ["f", "m"] * 300} | simulated.letters(simulated.exam(600, 8))).write_csv(
        "answers.csv"
    )

    def run(command, status=0):
        with pytest.raises(SystemExit) as ending:
            main(command.split())
        captured = capsys.readouterr()
        assert ending.value.code == status, captured.err
        return captured.err if status else captured.out

    return run


def test_demo(run, tmp_path):
    said = run("demo")
    assert "simulated" in said
    assert "Q7: wrong key (try B)" in said
    assert {"report.html", "report.pdf", "tables.xlsx", "items.csv", "persons.csv", "bank.json"} <= {
        path.name for path in (tmp_path / "ogive-demo").iterdir()
    }


def test_analyze_says_how_it_read_the_file_first(run):
    said = run("analyze answers.csv --key AAAAAAAB --rekey Q8=A --items Q1,Q2,Q3,Q4,Q5,Q6,Q7,Q8 --pass-mark 4 -o out")
    assert said.index("Not items: sex") < said.index("Reliability")
    assert pl.read_csv("out/persons.csv")["total"].to_list() == simulated.exam(600, 8).sum(axis=1).tolist()


def test_calibrate_score_simulate_and_link(run):
    data = ogive.read("answers.csv", key="AAAAAAAA")
    run("calibrate answers.csv --key AAAAAAAA --reporting 500,100 -o first")
    scores = pl.read_csv(io.StringIO(run("score answers.csv --key AAAAAAAA --bank first/bank.json --method wle")))
    assert scores["scaled"].to_numpy() == approx(
        500 + 100 * ogive.calibrate(data).bank.score(data, "wle")["theta"].to_numpy()
    )
    run("simulate first/bank.json -n 3000 --seed 1 -o new.csv")
    run("calibrate new.csv -o second.json")
    run("link second.json first/bank.json -o linked")
    assert pl.read_csv("linked/constants.csv").select("slope", "intercept").row(0) == approx((1, 0), abs=0.08)


def test_regress_and_dif(run):
    data = ogive.read("answers.csv", key="AAAAAAAA")
    run("regress answers.csv --key AAAAAAAA --model 3pl --fixed c=0.1 --ability rest -o curves.csv")
    expected = ogive.regress(data, "3pl", fixed={"c": 0.1}, ability="rest").parameters()["estimate"]
    assert np.allclose(pl.read_csv("curves.csv")["estimate"], expected)
    assert "No item is flagged" in run("dif answers.csv --key AAAAAAAA --group sex -o out")
    assert np.allclose(pl.read_csv("out/dif.csv")["effect"], ogive.dif(data, "sex").items["effect"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("nowhere.csv", "no such file"),
        ("empty.csv", "is empty"),
        ("answers.csv --key AAA", "key has 3 entries"),
        ("answers.csv", "give a key"),
        ("answers.csv --key AAAAAAAA --group age", "--group 'age' is not a column"),
        ("answers.csv --key AAAAAAAA --model 5pl", "Choose from"),
    ],
)
def test_bad_input_gives_one_message_and_no_output(run, tmp_path, arguments, words):
    (tmp_path / "empty.csv").touch()
    said = run(f"analyze {arguments} -o out", 2)
    assert words in said
    assert said.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_help_loads_no_numerics():
    code = (
        "import sys, ogive.cli; print(sorted({'numba', 'numpy', 'polars', 'matplotlib', 'scipy'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


@pytest.mark.parametrize("option", ["--reporting 500", "--reporting 500,100,5", "--model 3pl --fixed c=0,25"])
def test_the_wrong_count_of_numbers_is_refused(run, option):
    assert " takes " in run(f"calibrate answers.csv --key AAAAAAAA {option}", 2)


def test_classical_with_a_pass_mark(run):
    run("classical answers.csv --key AAAAAAAA --pass-mark 5 -o out")
    assert pl.read_csv("out/persons.csv")["passed"].to_list() == (simulated.exam(600, 8).sum(axis=1) >= 5).tolist()
