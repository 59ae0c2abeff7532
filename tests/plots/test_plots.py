import numpy as np
import pytest
import simulated
from pytest import approx

import ogive
from ogive import plots
from ogive.plots.style import as_svg


@pytest.fixture(scope="module")
def ratings():
    return ogive.regress(simulated.survey(400, 5))


def test_an_item_shows_its_predictions_and_its_observations(ratings):
    axes = plots.item(ratings, "2").axes[0]
    x, y = axes.lines[0].get_data()
    assert y == approx(ratings.predict(x, items="2")["estimate"].to_numpy())
    assert np.asarray(axes.collections[-1].get_offsets()) == approx(
        ratings.observed(items="2").select("ability", "observed").to_numpy()
    )


def test_category_curves_add_up_and_cumulative_ones_are_in_order(ratings):
    categories, cumulative = (
        np.array([line.get_ydata() for line in plots.item(ratings, "2", kind).axes[0].lines])
        for kind in ("category", "cumulative")
    )
    assert categories.sum(axis=0) == approx(1)
    assert cumulative == approx(1 - categories.cumsum(axis=0)[:-1])


def test_options_and_models_are_named():
    data = ogive.Responses(simulated.letters(simulated.exam(300, 6)), key="AAAAAA")
    options, models = (
        plots.item(ogive.regress(data, "nominal"), "Q1"),
        plots.item([ogive.regress(data, own) for own in ("2pl", "3pl")], "Q1"),
    )
    assert [[text.get_text() for text in own.axes[0].get_legend().texts] for own in (options, models)] == [
        ["A (key)", "B", "C", "D"],
        ["2pl", "3pl"],
    ]


def test_only_the_keys_curve_is_solid_whatever_the_options_are_called():
    spelling = {"A": "(a)", "B": "b (key)", "C": "(c)", "D": ""}
    answers = {
        name: [spelling[one] for one in given] for name, given in simulated.letters(simulated.exam(300, 6)).items()
    }
    axes = plots.item(ogive.regress(ogive.Responses(answers, key=["(a)"] * 6), "nominal"), "Q1").axes[0]
    assert [text.get_text() for text in axes.get_legend().texts] == ["(a) (key)", "(c)", "b (key)", "(blank)"]
    assert [line.get_linestyle() for line in axes.lines] == ["-", "--", "--", "--"]


def test_the_wright_map_names_100_items_without_overlaps():
    fit = ogive.calibrate(ogive.Responses(simulated.exam(500, 100), items=[f"Q{number}" for number in range(100)]))
    figure = plots.wright_map(fit)
    figure.draw_without_rendering()
    texts = figure.axes[1].texts
    boxes = [text.get_window_extent() for text in texts]
    assert sorted(name for text in texts for name in text.get_text().split(", ")) == sorted(fit.curves.names)
    assert all(box.count_overlaps(boxes) == 1 and box.x1 <= figure.bbox.x1 for box in boxes)
    assert fit.locations() == approx(simulated.estimates(fit, "b"), abs=1e-3)


def test_recovery_is_on_one_metric():
    true = ogive.calibrate(
        simulated.binary(2 * simulated.abilities(2000), np.ones(10), np.linspace(-2, 2, 10)), "rasch"
    ).bank
    slopes = (
        plots.recovery(ogive.calibrate(true.simulate(5000, seed=0)).bank, true).axes[0].collections[0].get_offsets()
    )
    assert slopes[:, 1].mean() == approx(1, abs=0.05)


def test_bank_curves_are_those_of_its_table():
    bank = ogive.calibrate(simulated.survey(300, 5)).bank
    for plot, column in (
        (plots.information, "information"),
        (plots.standard_error, "se"),
        (plots.expected_total, "expected_total"),
    ):
        x, y = plot(bank).axes[0].lines[0].get_data()
        assert y == approx(bank.test_curves(x)[column].to_numpy())


def test_names_are_not_maths_and_a_figure_gives_the_same_bytes():
    fit = ogive.regress(ogive.Responses(simulated.exam(100, 2), items=["$\\frac$ <b>", "_x"]))
    svg = as_svg(plots.curves(fit))
    assert ">$\\frac$ &lt;b&gt;<" in svg
    assert ">_x<" in svg
    assert svg == as_svg(plots.curves(fit))
