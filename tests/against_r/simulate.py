"""Writes the simulated data sets in data/. From tests/, run `python -m against_r.simulate`, and then results.R."""

from pathlib import Path

import numpy as np
import polars as pl
import simulated

DATA = Path(__file__).with_name("data")
PEOPLE = 1_000  # from this many answers, the default has no prior on slopes


def write(name, scores, **variables):
    items = pl.DataFrame(scores, schema=[f"Q{number}" for number in range(1, scores.shape[1] + 1)])
    items.fill_nan(None).cast(pl.Int8).with_columns(**variables).write_csv(DATA / f"{name}.csv")


def main():
    random = np.random.default_rng(20)
    membership = random.choice(3, PEOPLE, p=[0.45, 0.3, 0.25])
    theta = random.normal(np.array([0.2, -0.4, 0.6])[membership], np.array([1.0, 1.3, 0.8])[membership])
    group = pl.Series(np.array(list("abc"))[membership])

    a, b = simulated.binary_items(10, seed=1)
    exam = simulated.binary(theta, a, b, seed=2)
    write("exam", exam, group=group)
    write("exam_gaps", simulated.with_gaps(exam[:500], 0.2, seed=3), group=group[:500])
    write("guessing", simulated.binary(theta, a + 0.8, b / 3 + 0.9, c=0.2, seed=4))

    slopes, thresholds = simulated.binary_items(6, seed=5)[0], simulated.thresholds(6)
    survey = simulated.graded(theta, slopes, thresholds, seed=6)
    write("survey", survey, group=group)
    write("survey_gaps", simulated.with_gaps(survey[:500], 0.2, seed=7))

    # The anchors are the true items, on a scale where ability is 0.5 + 1.25 theta.
    anchors = {"item": ["Q1", "Q2", "Q3", "Q4"], "a": a[:4] / 1.25, "b": 0.5 + 1.25 * b[:4]}
    pl.DataFrame(anchors).write_csv(DATA / "exam_anchors.csv", float_precision=2)
    pl.DataFrame({"item": anchors["item"], "b": anchors["b"]}).write_csv(DATA / "rasch_anchors.csv", float_precision=2)
    anchors = {"item": ["Q1", "Q2", "Q3"], "a": slopes[:3] / 1.25}
    anchors |= {f"b{step}": 0.5 + 1.25 * column for step, column in enumerate(thresholds[:3].T, 1)}
    pl.DataFrame(anchors).write_csv(DATA / "survey_anchors.csv", float_precision=2)


if __name__ == "__main__":
    main()
