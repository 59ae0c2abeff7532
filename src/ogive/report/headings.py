"""What readers see in place of columns' and models' names, in the report and the app alike."""

from collections.abc import Callable
from typing import NamedTuple

from ogive.analyses.fit import Fit
from ogive.wording import listing


def decimal(number: float) -> str:
    """With as many digits as a reader can use."""
    return f"{round(number, 2) + 0.0:,.{2 if abs(number) < 100 else 1 if abs(number) < 10_000 else 0}f}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


class Column(NamedTuple):
    heading: str
    """The field's term."""
    meaning: str = ""
    """In plain words, where a teacher may not know the term."""
    format: Callable[[float], str] = decimal


_PERCENT = "{:.0%}".format
_COLUMNS = {
    "suggested_key": Column("Suggested key"),
    "scores_changed": Column("Totals changed", "how many people's totals the remedy would change"),
    "n": Column("People"),
    "n_items": Column("Items"),
    "sd": Column("SD", "the standard deviation, or spread, of the scores"),
    "difficulty": Column("Difficulty (p)", "the share right, or of the score's range, so higher is easier", _PERCENT),
    "item_total": Column("Item-total correlation", "how closely the item follows the total, itself included"),
    "item_rest": Column("Item-rest correlation", "how closely the item follows the total of the other items"),
    "upper_lower": Column("Upper-lower index", "how much better the top third did than the bottom third, at most 1"),
    "alpha_if_dropped": Column("Alpha if deleted", "the test's reliability without the item"),
    "criterion": Column("Criterion correlation", "how closely the item follows the outside measure"),
    "is_key": Column("Key"),
    "share": Column("All", format=_PERCENT),
    "mean_rest": Column("Mean rest score", "the mean total on the other items, of those who gave the answer"),
    "share_lower_third": Column("Lower third", format=_PERCENT),
    "share_middle_third": Column("Middle third", format=_PERCENT),
    "share_upper_third": Column("Upper third", format=_PERCENT),
    "z": Column("z score", "how many SDs the total is above the mean"),
    "t": Column("T score", "50 + 10 z"),
    "se": Column("SE", "the standard error, or how far the estimate may typically be off"),
    "interval": Column("95% interval", "the range in which the true value is likely to lie"),
    "lower": Column("95% interval, lower", "the true value is likely to lie between this and the upper end"),
    "upper": Column("95% interval, upper"),
    "parameter": Column("Parameter", "a is discrimination, b difficulty, c guessing and d the upper asymptote"),
    "a": Column("Discrimination (a)", "how sharply the item separates people"),
    "b": Column("Difficulty (b)", "the ability at which the item's curve is halfway up"),
    "c": Column("Guessing (c)", "the chance that a very weak person is right"),
    "d": Column("Upper asymptote (d)", "the chance that a very strong person is right"),
    "location": Column("Location", "the ability at which the expected score is halfway up"),
    "irt_status": Column("IRT status"),
    "theta": Column("Ability", "the IRT score, theta"),
    "scaled": Column("Scaled score"),
    "scaled_se": Column("Scaled SE"),
    "aic": Column("AIC", "a model's misfit plus a penalty for its parameters, so lower is better"),
    "bic": Column("BIC", "like AIC, with a heavier penalty"),
    "best_by": Column("Best by"),
    "s_x2": Column("S-X2", "a test of item fit, in which a small p means that the curve misses the data"),
    "s_x2_p_adjusted": Column("Adjusted p (S-X2)", "a small one means that the curve misses the data", p_value),
    "infit": Column("Infit", "about 1 if the answers are as predictable as the model expects, and higher if less so"),
    "outfit": Column("Outfit", "like infit, but more sensitive to lucky guesses and slips"),
    "df": Column("df", "degrees of freedom"),
    "p": Column("p", "how often chance alone would give so large a statistic", p_value),
    "p_adjusted": Column("Adjusted p", "the p-value, allowing for the number of tests made", p_value),
    "effect": Column("Effect size", "negative where the group scores lower than equally able people of the reference"),
    "effect_kind": Column("Effect measure", "ETS delta, standardised mean difference (smd) or share moved (shift)"),
    "n_reference": Column("People in reference group"),
    "n_focal": Column("People in focal group"),
}
_COLUMNS |= {
    f"{name}_{end}": Column(f"{_COLUMNS[name].heading}: {_COLUMNS[end].heading}")
    for name in ("difficulty", "item_total", "item_rest", "upper_lower")
    for end in ("lower", "upper")
}
_IN_ONE_TABLE = {
    ("dif", "category"): Column("ETS class", "A is negligible DIF, B moderate and C large"),
    ("options", "item_rest"): Column("Option-rest correlation", "how closely choosing it follows the other items"),
}

MODELS = {
    "linear": "Linear",
    "rasch": "Rasch",
    "1pl": "1PL",
    "2pl": "2PL",
    "3pl": "3PL",
    "4pl": "4PL",
    "graded": "Graded",
    "gpcm": "Generalised partial credit",
    "pcm": "Partial credit",
    "rsm": "Rating scale",
    "nominal": "Nominal",
    "logistic": "Logistic (2PL)",
    "probit": "Probit",
    "cumulative": "Cumulative (graded)",
    "adjacent": "Adjacent (generalised partial credit)",
    "multinomial": "Multinomial (nominal)",
}


def column(name: str, table: str = "") -> Column:
    """How to show a column of the library's tables. `table` is its name in `Analysis.tables`, where that matters."""
    plain = Column(name if "_" in name else name.capitalize())  # a parameter such as b_2 keeps its name
    return _IN_ONE_TABLE.get((table, name)) or _COLUMNS.get(name, plain)


def models_of(*fits: Fit) -> str:
    names = dict.fromkeys(item.model.name for fit in fits for item in fit.curves.models)
    return listing(MODELS.get(name, name) for name in names)
