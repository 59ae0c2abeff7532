"""Test and item analysis: which items work, which are broken, and what each score is worth."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ogive import plots as plots
    from ogive.analyses.banks.bank import ItemBank as ItemBank
    from ogive.analyses.classical import classical as classical
    from ogive.analyses.comparison import compare as compare
    from ogive.analyses.dif import dif as dif
    from ogive.analyses.irt.calibration import calibrate as calibrate
    from ogive.analyses.linking import link as link
    from ogive.analyses.regression import regress as regress
    from ogive.analyses.review import review as review
    from ogive.data.partitions import Partitions as Partitions
    from ogive.data.responses import Responses as Responses
    from ogive.data.responses import read as read
    from ogive.errors import InputError as InputError
    from ogive.report.analysis import analyze as analyze

# Each name loads on first use, so that `ogive --help` does not wait for numba or matplotlib.
_HOMES = {
    "InputError": "errors",
    "ItemBank": "analyses.banks.bank",
    "Partitions": "data.partitions",
    "Responses": "data.responses",
    "analyze": "report.analysis",
    "calibrate": "analyses.irt.calibration",
    "classical": "analyses.classical",
    "compare": "analyses.comparison",
    "review": "analyses.review",
    "dif": "analyses.dif",
    "link": "analyses.linking",
    "read": "data.responses",
    "regress": "analyses.regression",
}
__all__ = sorted([*_HOMES, "plots"])


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("ogive")
    if name == "plots":
        return import_module("ogive.plots")
    if name not in _HOMES:
        raise AttributeError(f"module 'ogive' has no attribute {name!r}")
    return getattr(import_module(f"ogive.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
