"""The one look of every plot, and the way to put users' text in one."""

import io
import re
import threading
import warnings
import zlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ogive.arrays import Floats
from ogive.wording import shortened

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, ORANGE = COLOURS[:2]
INK, GREY, FAINT = "#1f2933", "#66717d", "#e4e8ec"
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "osD^vP"
_TAG = re.compile(r"(?:\n *)?(<style.*?</style>|<[^>]*>)")
_ROOT = '<svg font-family="DejaVu Sans, Verdana, sans-serif" stroke-linejoin="round" '
_saving = threading.Lock()

Size = tuple[float, float]
SIZE = (6.4, 4.0)
TITLE: dict[str, Any] = {"fontsize": 11, "fontweight": "bold", "color": INK}


class Plot(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_svg_(self) -> str:
        return as_svg(self)


def canvas(
    x: str, y: str, title: str | None = None, *, size: Size = SIZE, legend: Sequence[str] = (), left: float = 0.72
) -> tuple[Figure, Axes]:
    """With room on the right for the `legend`'s labels. Margins are fixed, as measuring text is slower than drawing."""
    (width, height), figure = size, Plot(figsize=size)
    bottom, top = 0.52, 0.4 if title else 0.14
    room = 0.5 + 0.075 * max(len(plain(label, 18)) for label in legend) if legend else 0
    box = left / width, bottom / height, (width - left - 0.2 - room) / width, (height - bottom - top) / height
    axes = figure.add_axes(box)
    dress(axes, x, y)
    if title:
        figure.text(0.72 / width, 1 - 0.25 / height, plain(title, int(10 * (width - 1))), **TITLE)
    return figure, axes


def dress(axes: Axes, x: str, y: str) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(color=GREY, labelcolor=INK, labelsize=9, length=3)
    axes.grid(axis="y", color=FAINT, linewidth=0.8)
    axes.set_axisbelow(True)
    axes.set_xlabel(plain(x, 50), color=INK, fontsize=10)
    axes.set_ylabel(plain(y, 40), color=INK, fontsize=10)
    axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


def series(place: int) -> tuple[str, str, str]:
    """A colour, a dash and a marker, so that lines differ on paper too."""
    return COLOURS[place % len(COLOURS)], _DASHES[place % len(_DASHES)], _MARKERS[place % len(_MARKERS)]


def line(axes: Axes, x: Floats, y: Floats, place: int, width: float = 2) -> None:
    colour, dash, _ = series(place)
    axes.plot(x, y, dash, color=colour, linewidth=width)


def legend(axes: Axes, labels: Sequence[str]) -> None:
    """Name the lines, in the order in which they were drawn, in the room that `canvas` left."""
    size = min(9.0, 200 * axes.get_position().height * axes.figure.bbox.height / axes.figure.dpi / 4.4 / len(labels))
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0, "handletextpad": 0.5}
    shown = axes.legend(axes.lines, ["."] * len(labels), frameon=False, fontsize=size, labelcolor=INK, **place)
    for text, label in zip(shown.get_texts(), labels, strict=True):  # a label that starts with _ would be dropped
        text.set_text(plain(label, 18))


def plain(text: str, most: int = 60) -> str:
    """On one line, and with no dollar sign starting maths."""
    return shortened(re.sub(r"[\s\x00-\x1f\x7f-\x9f\ufffe\uffff]+", " ", text), most).replace("$", r"\$")


def as_svg(figure: Figure) -> str:
    """With text as text, so that the viewer's fonts draw any script. The same figure gives the same bytes."""
    text = io.StringIO()
    # These settings are global to matplotlib, and the app saves from several threads.
    with _saving, matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ogive"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    svg = text.getvalue()[text.getvalue().index("<svg") :]
    return _TAG.sub(partial(_compact, f"{zlib.crc32(svg.encode()):x}"), svg).replace("<svg ", _ROOT, 1)


def _compact(stamp: str, tag: re.Match[str]) -> str:
    """A report holds hundreds of plots. Users' text is never inside a tag, as its < is escaped."""
    if tag[1].startswith("<style"):  # in a page, it would style the page too
        return ""
    text = re.sub(r' id="\w+_\d+"|font-family: [^;"]*;? ?', "", " ".join(tag[1].split()))
    text = re.sub(r'( id="|href="#|url\(#)(\w+)', rf"\1\2-{stamp}", text)  # ids must differ between a page's plots
    return re.sub(r"(\.\d\d)\d+", r"\1", text) if text.startswith(("<path", "<use")) else text
