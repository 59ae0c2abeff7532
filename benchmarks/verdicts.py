"""How often `ogive.review` finds a planted flaw, and how often it finds one in a sound item. All data is simulated.

python benchmarks/verdicts.py [TESTS]
"""

import sys
from collections import Counter

import numpy as np

import ogive
from ogive.analyses.review import reviewed

ITEMS = 20
SIZES = (30, 100, 300, 1000)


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
            count["several traits"] += bool(reviewed(ogive.Responses(scores)).grouping)
    planted_in["several traits"] = sound["several traits"] = tests
    return {kind: (hits[kind] / planted_in[kind], alarms[kind] / sound[kind]) for kind in planted_in}


if __name__ == "__main__":
    results = [measure(size, int(sys.argv[1]) if sys.argv[1:] else 200) for size in SIZES]
    print("| Finding |", " | ".join(f"{size:,} people" for size in SIZES), "|\n|" + "---|" * (1 + len(SIZES)))
    for kind in results[0]:
        print(f"| {kind} |", " | ".join("{:.0%}, {:.1%}".format(*own[kind]) for own in results), "|")
