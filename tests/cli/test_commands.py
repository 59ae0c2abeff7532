import io
import subprocess
import sys
from pathlib import Path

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
        ("answers.csv --key AAAAAAAA --group age", "--group age is not a column"),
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


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*.*")}


KEYED = "answers.csv --key AAAAAAAA"
TABLES = [
    f"classical {KEYED}",
    f"regress {KEYED}",
    f"dif {KEYED} --group sex",
    f"score {KEYED} --bank bank.json",
    "simulate bank.json --seed 1",
]
BANKS = [f"calibrate {KEYED}", "link bank.json bank.json"]


@pytest.mark.parametrize("command", TABLES + BANKS)
def test_one_file_is_a_file_and_replaces_only_its_own_kind(run, saved, command):
    run(f"calibrate {KEYED} -o bank.json")
    run(f"{command} -o x.csv")
    run(f"{command} -o x.json")
    if command in BANKS:
        assert len(ogive.ItemBank.read("x.json").items) == 8
    else:
        assert pl.read_json("x.json").write_csv() == Path("x.csv").read_text()
    others = {"key.csv": "item,key\nQ1,A\n", "last.csv": "person,Q1,Q2\n1,0,1\n", "last.json": '[{"id": 1, "Q1": 0}]'}
    for name, text in others.items():
        path = saved(text, name)
        assert f"{name} is already there" in run(f"{command} -o {name}", 2)
        assert path.read_text() == text


@pytest.mark.parametrize("command", TABLES + BANKS)
def test_every_output_is_known_again_by_its_contents(run, command):
    run(f"calibrate {KEYED} -o bank.json")
    for output in ("out", "x.csv", "x.json"):
        run(f"{command} -o {output}")
        written = contents(".")
        for path in [Path(output)] if "." in output else Path(output).glob("*.csv"):
            path.write_bytes(path.read_bytes() + b"\n")
        run(f"{command} -o {output}")
        assert contents(".") == written


@pytest.mark.parametrize(
    "command",
    [f"analyze {KEYED} -o x.csv", f"analyze {KEYED} -o x.PDF", "demo -o x.html", f"classical {KEYED} -o x.xlsx"],
)
def test_the_name_of_a_file_never_becomes_a_folder(run, command):
    assert command.split()[-1] in run(command, 2)
    assert [path.name for path in Path().iterdir()] == ["answers.csv"]


def test_commands_share_a_folder_until_one_replaces_part_of_another(run):
    run(f"calibrate {KEYED} -o term.2")
    calibrated = contents("term.2")
    run(f"dif {KEYED} --group sex -o term.2")
    run(f"score {KEYED} --bank term.2/bank.json -o term.2")
    assert contents("term.2").keys() == {*calibrated, "dif.csv", "scores.csv"}
    run(f"calibrate {KEYED} --model rasch -o other.json")
    assert "Moved an earlier run's bank.json, groups.csv" in run("link other.json other.json -o term.2")
    assert contents("term.2/earlier/1") == calibrated
    assert not Path("term.2/parameters.csv").exists()


def test_the_demo_leaves_a_users_answers_alone(run, saved):
    saved("student,class,Q1\nAda,x,B\n", "simulated-answers.csv")
    before = contents(".")
    assert "simulated-answers.csv is already there" in run("demo -o .", 2)
    assert contents(".") == before
