"""How time and memory grow with ten times the people or the items, and the other timed targets. All data is simulated.

python benchmarks/growth.py [growth] [reading] [start] [cluster] [reports]
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import polars as pl
from speed import best_of, peak_megabytes

import ogive

DATA = Path(__file__).parents[2] / "shared" / "data"

PEOPLE = 20_000

# label: the kind of answers, and the work on them
STEPS = {
    "`read`": ("binary", lambda given: ogive.read(given.path)),
    "`classical`": ("binary", lambda given: ogive.classical(given.data)),
    "`regress`": ("binary", lambda given: ogive.regress(given.data)),
    "`calibrate`": ("binary", lambda given: ogive.calibrate(given.data)),
    "`calibrate`, graded": ("ratings", lambda given: ogive.calibrate(given.data)),
    "`calibrate`, 3PL": ("guessing", lambda given: ogive.calibrate(given.data, "3pl")),
    "`score`": ("binary", lambda given: given.bank.score(given.data)),
    "`analyze`": ("binary", lambda given: ogive.analyze(given.data).files()),
}


class Given:
    def __init__(self, path):
        self.path, self.data = path, ogive.read(path)

    @cached_property
    def bank(self):
        return ogive.calibrate(self.data).bank


def exam(persons, items, seed=0, kind="binary"):
    parameters, random = np.random.default_rng(items), np.random.default_rng([seed, 1])
    a, b, theta = parameters.lognormal(0.2, 0.3, items), parameters.normal(0, 0.9, items), random.normal(size=persons)

    def answers(item):
        latent = a[item] * (theta - b[item]) - random.logistic(size=persons)
        if kind == "guessing":
            latent[random.random(persons) < 0.2] = 1
        return np.digitize(latent, [-2, -0.7, 0.7, 2] if kind == "ratings" else [0]).astype(np.int8)

    return pl.DataFrame({f"q{item}": answers(item) for item in range(items)})


def seconds(work, runs=1):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def alone(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def step(label, path, small):
    """Seconds, and the process's peak megabytes."""
    work = STEPS[label][1]
    work(Given(small))
    return best_of(partial(work, Given(path)))[0], peak_megabytes()


def csv_in(folder, persons, items, kind):
    if not (path := folder / f"{persons}x{items}{kind}.csv").exists():
        exam(persons, items, kind=kind).write_csv(path)
    return path


def growth(folder):
    saved = partial(csv_in, folder)
    print(f"| Step | {PEOPLE:,} x 60 | 10 x people: time, memory | 10 x items: time, memory |\n|---|---|---|---|")
    for label, (kind, _) in STEPS.items():
        shapes = [(PEOPLE, 60), (10 * PEOPLE, 60), (PEOPLE, 600)]
        base, *larger = (np.array(alone(step, label, saved(*shape, kind), saved(300, 5, kind))) for shape in shapes)
        ratios = " | ".join("{:.1f}, {:.1f}".format(*own / base) for own in larger)
        print(f"| {label} | {base[0]:.2g} s, {base[1]:.0f} MB | {ratios} |", flush=True)


def read_long(path):
    return seconds(lambda: ogive.read(path)), peak_megabytes()


def reading(folder):
    exam(1_000_000, 60).write_csv(path := folder / "wide.csv")
    plain, own = seconds(lambda: pl.read_csv(path, infer_schema=False), 3), seconds(lambda: ogive.read(path), 3)
    print(f"A CSV of 1,000,000 x 60: {own:.2f} s, {own / plain:.1f} times polars's {plain:.2f} s as text")
    random, people = np.random.default_rng(0), np.repeat(np.arange(100_000), 20)
    items = (np.repeat(random.integers(0, 10_000, 100_000), 20) + np.tile(np.arange(20) * 431, 100_000)) % 10_000
    pl.DataFrame({"id": people, "item": items, "resp": random.integers(0, 2, len(items))}).write_csv(
        path := folder / "long.csv"
    )
    print(
        "2,000,000 answers of 100,000 people to 10,000 items: "
        "{:.1f} s, peak {:.0f} MB (dense bytes alone: 1,000 MB)".format(*alone(read_long, path))
    )


def command(*arguments, **environment):
    return seconds(
        lambda: subprocess.run(
            [sys.executable, *map(str, arguments)], env=os.environ | environment, check=True, capture_output=True
        )
    )


def start(folder):
    print(
        f"import ogive: {command('-c', 'import ogive'):.2f} s; ogive --help: {command('-m', 'ogive', '--help'):.2f} s"
    )
    first, second = (
        command("-m", "ogive", "demo", "-o", folder / "demo", NUMBA_CACHE_DIR=str(folder / "cache")) for _ in range(2)
    )
    print(f"ogive demo: {first:.1f} s the very first time, then {second:.1f} s")
    data = ogive.Responses(exam(100_000, 60).to_numpy())
    fit, both = seconds(lambda: ogive.calibrate(data), 4), seconds(lambda: ogive.calibrate(data).parameters(), 4)
    print(f"100,000 x 60: the fit {fit:.3f} s, standard errors {(both - fit) / fit:.1f} times that")


def reports(folder):
    for name in ("hci", "medical"):
        taken = command(
            "-m",
            "ogive",
            "analyze",
            DATA / f"{name}_answers.csv",
            "--key",
            DATA / f"{name}_key.csv",
            "-o",
            folder / name,
        )
        print(
            f"ogive analyze, {name}: {taken:.1f} s, HTML {(folder / name / 'report.html').stat().st_size / 1e6:.1f} MB"
        )


def cluster(folder):
    from distributed import Client, LocalCluster

    (parts := folder / "parts").mkdir()
    for number in range(40):
        exam(250_000, 60, number).write_parquet(parts / f"{number:02}.parquet")
    limits = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1.5GB"}
    with LocalCluster(**limits, host="127.0.0.1", dashboard_address=None) as local, Client(local) as client:
        fits = []
        calibrating = seconds(lambda: fits.append(ogive.calibrate(parts, client=client)))
        scoring, classical = (
            seconds(lambda: fits[0].bank.score(parts, client=client)),
            seconds(lambda: ogive.classical(parts, client=client)),
        )
        print(
            "10,000,000 x 60 on two workers of 1.5 GB: "
            f"calibrate {calibrating:.0f} s ({fits[0].cycles} cycles, converged: {fits[0].converged}),"
        )
        print(
            f"score {scoring:.0f} s, classical {classical:.0f} s; workers' peak "
            f"{max(client.run(peak_megabytes).values()):.0f} MB"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or ("growth", "reading", "start", "cluster", "reports"):
            globals()[part](Path(scratch))
