"""False alarms and power of `ogive.dif` with its defaults, on simulated tests of 30 items and 1,000 people a group.

python benchmarks/fairness.py
"""

import numpy as np

import ogive

ITEMS, PEOPLE, BIASED = 30, 1000, 3
TESTS = {"mh": 400, "logistic": 100, "3pl": 25, "lr": 25, "wald": 25}  # for each condition


def flags(random, method, *, gap=0.0, harder=0.0, guessing=0.0):
    group = np.repeat([0, 1], PEOPLE)
    a, b = random.lognormal(0.2, 0.3, ITEMS), random.normal(0, 0.9, ITEMS)
    theta = random.normal(-gap * group)[:, None] - harder * group[:, None] * (np.arange(ITEMS) < BIASED)
    chances = guessing + (1 - guessing) / (1 + np.exp(-a * (theta - b)))
    scores = (random.random(chances.shape) < chances).astype(np.int8)
    return ogive.dif(ogive.Responses(scores), group, method).items["flagged"].to_numpy()


def measure(method, tests):
    random = np.random.default_rng(1)
    quiet = np.mean([not flags(random, method, gap=1).any() for _ in range(tests)])
    plain, guessed = (np.array([flags(random, method, harder=0.6, guessing=c) for _ in range(tests)]) for c in (0, 0.2))
    return quiet, plain[:, :BIASED].mean(), plain[:, BIASED:].mean(), guessed[:, :BIASED].mean()


if __name__ == "__main__":
    print(
        "| Method | Tests | No flag, groups 1 SD apart | Biased item found | Sound item flagged | Found, "
        "with guessing |"
    )
    print("|---|---|---|---|---|---|")
    for name, tests in TESTS.items():
        print(
            "| `{}` | {} | {:.0%} | {:.0%} | {:.1%} | {:.0%} |".format(name, tests, *measure(name, tests)), flush=True
        )
