"""How often `ogive.review` finds a planted flaw, and how often it finds one in a sound item.

python benchmarks/verdicts.py [TESTS]                            # every finding, on simulated data
python benchmarks/verdicts.py [TESTS] --marks [ANSWERS KEY ...]  # wrong keys in marks alone, simulated and real
"""

import argparse
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import ogive
from ogive.analyses.review import review_test

ITEMS = 20
SIZES = (30, 100, 300, 1000)
CLASSES = (35, 100, 300)


def logistic(x):
    return 1 / (1 + np.exp(-x))


def exam(random, persons):
    """Four options, with A as the key. Returns the answers, and the finding planted in each flawed item."""
    theta, other = random.normal(size=(2, persons, 1))
    a, b = random.lognormal(0.2, 0.3, ITEMS), random.normal(-0.2, 0.8, ITEMS).clip(-1.5, 1.5)
    chances = 0.15 + 0.85 * logistic(a * (theta - b))
    chances[:, 1:2], chances[:, 2:3] = logistic(other), logistic(theta + 4.5)
    chances[:, 3:4], chances[:, 4:5] = logistic(theta - 2.5), logistic(1.5 * theta + 1)
    right = random.random(chances.shape) < chances
    answers = np.where(right, "A", random.choice(list("BCD"), right.shape))
    answers[:, 0] = [{"A": "B", "B": "A"}.get(answer, answer) for answer in answers[:, 0]]
    answers[:, 4] = np.where(right[:, 4], random.choice(list("AB"), persons), random.choice(list("CD"), persons))
    answers[:, 5] = np.where(answers[:, 5] == "D", "C", answers[:, 5])
    answers[:, 7] = np.where(random.random(persons) < 0.95, answers[:, 6], answers[:, 7])
    answers[random.random(persons) < 0.25, 8] = ""
    answers[random.random(persons) < 0.25, -2:] = ""
    planted = ["wrong key", "low discrimination", "too easy", "too hard", "second answer", "idle distractor"]
    planted = dict(enumerate([*planted, "near-duplicate", "near-duplicate", "often blank"]))
    planted |= {ITEMS - 2: "not reached", ITEMS - 1: None}
    return ogive.Responses(columns(answers), key="A" * ITEMS, blank="wrong"), planted


def ratings(random, theta):
    thresholds = random.normal(0, 0.4, (ITEMS, 1)) + np.array([-1.5, -0.5, 0.5, 1.5])
    above = logistic(random.lognormal(0.4, 0.25, (ITEMS, 1)) * (theta[:, :, None] - thresholds))
    return 1 + (random.random((*above.shape[:2], 1)) < above).sum(axis=2)


def survey(random, persons):
    scores = ratings(random, random.normal(size=(persons, 1)))
    scores[:, :3] = 6 - scores[:, :3]
    scores[:, 3] = np.array([0, 1, 2, 4, 3, 5])[scores[:, 3]]
    scores[:, 4] = np.array([0, 1, 2, 2, 4, 5])[scores[:, 4]]
    return ogive.Responses(columns(scores)), dict(
        enumerate([*["reversed"] * 3, "disordered categories", "unused category"])
    )


def columns(table):
    return {f"Q{index + 1}": column.tolist() for index, column in enumerate(table.T)}


def measure(persons, tests):
    """For each kind of finding: the share of planted flaws found, and the share of sound items that get it."""
    random, hits, planted_in, alarms, sound = np.random.default_rng(persons), Counter(), Counter(), Counter(), Counter()
    for _ in range(tests):
        for make in (exam, survey):
            data, planted = make(random, persons)
            found = [set(own.split("; ")) for own in ogive.review(data)["finding"]]
            for index, kinds in enumerate(found):
                if index not in planted:
                    alarms.update(kinds)
                    sound.update(set(planted.values()))
                elif planted[index]:
                    planted_in[planted[index]] += 1
                    hits[planted[index]] += planted[index] in kinds
        for correlation, count in ((0.2, hits), (1.0, alarms)):
            first, noise = random.normal(size=(2, persons))
            second = correlation * first + np.sqrt(1 - correlation**2) * noise
            scores = ratings(random, np.repeat(np.column_stack([first, second]), ITEMS // 2, axis=1))
            count["several traits"] += bool(review_test(ogive.Responses(scores)).grouping)
    planted_in["several traits"] = sound["several traits"] = tests
    return {kind: (hits[kind] / planted_in[kind], alarms[kind] / sound[kind]) for kind in planted_in}


def simulated_marks(difficulty, random, persons):
    """Four options. The first item's marks go to those who chose a distractor."""
    a, b = 1.3 * random.lognormal(0, 0.3, ITEMS), random.normal(difficulty, 0.8, ITEMS)
    right = random.random((persons, ITEMS)) < 0.2 + 0.8 * logistic(a * (random.normal(size=(persons, 1)) - b))
    right[:, 0] = ~right[:, 0] & (random.random(persons) < 1 / 3)
    return right


def real_marks(answers, key, random, persons):
    """Some people and items of a real test. The first item is keyed to another answer with as many letters."""
    items = random.choice(len(key), ITEMS, replace=False)
    answers, key = answers[:, items], key[items]
    others = sorted(set(answers[:, 0]) - {key[0], ""})
    key[0] = random.choice([own for own in others if len(own) == len(key[0])] or others)
    return answers[random.choice(len(answers), persons, replace=False)] == key


def measure_marks(make, persons, tests):
    """The shares of wrong keys that get "fix", and "fix" or "review"; and how many sound keys get "fix" in a test."""
    random = np.random.default_rng(persons)
    verdicts = np.array([ogive.review(1 * make(random, persons))["verdict"].to_list() for _ in range(tests)])
    return (verdicts[:, 0] == "fix").mean(), (verdicts[:, 0] != "keep").mean(), (verdicts[:, 1:] == "fix").sum() / tests


def show(heading, sizes, rows, form):
    print(f"| {heading} |", " | ".join(f"{size:,} people" for size in sizes), "|\n|" + "---|" * (1 + len(sizes)))
    for name, cells in rows:
        print(f"| {name} |", " | ".join(form.format(*cell) for cell in cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="?", type=int, default=200)
    parser.add_argument("--marks", nargs="*", type=Path)
    options = parser.parse_args()
    if options.marks is None:
        results = [measure(size, options.tests) for size in SIZES]
        show("Finding", SIZES, ((kind, [own[kind] for own in results]) for kind in results[0]), "{:.0%}, {:.1%}")
        return
    makers = {"Simulated": partial(simulated_marks, -0.4), "Simulated, hard": partial(simulated_marks, 0.8)}
    for answers, key in zip(options.marks[::2], options.marks[1::2], strict=True):
        right = pl.read_csv(key, infer_schema=False)["key"].to_numpy()
        table = pl.read_csv(answers, infer_schema=False)[:, : len(right)].fill_null("")
        makers[answers.name] = partial(real_marks, table.to_numpy(), right)
    rows = ((name, [measure_marks(make, size, options.tests) for size in CLASSES]) for name, make in makers.items())
    show("Test", CLASSES, rows, "{:.0%}, {:.0%}, {:.3f}")


if __name__ == "__main__":
    main()
