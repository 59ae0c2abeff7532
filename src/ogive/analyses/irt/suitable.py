"""The calibration that `analyze` makes: how rich a model the number of answers supports."""

from typing import Any

import numpy as np

from ogive.analyses.irt.calibration import calibrate
from ogive.analyses.irt.result import Calibration
from ogive.analyses.model_choice import ModelNames
from ogive.analyses.screening import is_measurement
from ogive.data.responses import Responses
from ogive.wording import listing

FEWEST_FOR_IRT, FEWEST_FOR_SLOPES, FEWEST_FOR_GUESSING = 10, 100, 1_000


def suitable_calibration(
    data: Responses, choices: list[str], model: ModelNames, group: object, reference: object
) -> Calibration | None:
    """Under the model that is named, or that the data support. The reason is added to `choices`."""
    grouped: dict[str, Any] = {}
    if group is not None and data.totals.in_booklets:  # groups may have had easier or harder ones
        grouped = {"group": group, "reference": reference}
    if model is not None:
        choices.append("The IRT model is the one that you named.")
        return calibrate(data, model, **grouped)
    varied = [item for item in data.columns if item.varies]
    if measured := [item.name for item in varied if is_measurement(item)]:
        names = listing(measured, 4)
        choices.append(f"Scores are continuous on {names}, so they get linear regression, and there is no IRT model.")
        return None
    answers = int(np.median([item.size for item in varied])) if varied else 0
    if answers < FEWEST_FOR_IRT or len(varied) < 3:
        choices.append(f"There is no IRT model, as that needs 3 items that vary and {FEWEST_FOR_IRT} answers to each.")
        return None
    binary = [item for item in varied if len(item.levels) == 2]
    if len(binary) < len(varied):
        choices.append("Items with more than two scores get the graded model.")
    if binary and answers < FEWEST_FOR_SLOPES and len(binary) == len(varied):
        choices.append(f"The IRT model is Rasch's: {answers} answers to an item are too few to give each a slope.")
        return calibrate(data, "rasch", **grouped)
    fit = calibrate(data, **grouped)
    guessable = {item.name: "3pl" for item in binary if item.key is not None}
    if guessable and answers >= FEWEST_FOR_GUESSING:
        guessing = calibrate(data, guessable, **grouped)
        if guessing.converged and guessing.bic < fit.bic:
            choices.append(
                "Keyed items get the 3PL, which allows for guessing: "
                f"its BIC is {fit.bic - guessing.bic:,.0f} under the 2PL's."
            )
            return guessing
        choices.append("Right-or-wrong items get the 2PL. Allowing for guessing (the 3PL) was no better by BIC.")
    elif binary:
        why = f" Guessing (the 3PL) needs {FEWEST_FOR_GUESSING:,} answers to an item." if guessable else ""
        choices.append(f"Right-or-wrong items get the 2PL.{why}")
    return fit
