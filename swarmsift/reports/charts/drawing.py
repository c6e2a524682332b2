"""The look of every chart, and how one becomes SVG."""

import io
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import matplotlib as mpl
from markupsafe import Markup
from matplotlib.figure import Figure

INK = "#55616e"
ACCENT = "#1766b5"
MARK = "#d2601a"
GUIDE: dict[str, Any] = {"color": INK, "linestyle": ":", "linewidth": 1}  # what chance or perfection would give
WIDE = (5.2, 3.1)  # inches
SQUARE = (3.4, 3.2)
# Fixed, since working them out from the labels takes longer than all the drawing.
_MARGINS = {"left": 0.8, "right": 0.2, "bottom": 0.55, "top": 0.1}
_COLOURS = [ACCENT, MARK, "#2a9149", "#8b52b8", "#c2304a", "#17a2b0", "#8c6d1f", "#d162a8", "#6b7480", "#9aa511"]
_DASHES = ("solid", "dashed", "dotted")  # Matplotlib and CSS call them the same
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 6),
    "grid.color": "#e8ecf0",
    "legend.frameon": False,
    **dict.fromkeys(("axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color", "text.color"), INK),
}


class Key(NamedTuple):
    """One line of a legend. The page sets it, since only a browser knows how wide a user's text is."""

    label: str
    colour: str
    dashes: str

    @classmethod
    def of(cls, number: int, label: str) -> "Key":
        rounds, place = divmod(number, len(_COLOURS))
        return cls(label, _COLOURS[place], _DASHES[rounds % len(_DASHES)])

    @property
    def line(self) -> dict[str, str]:
        return {"color": self.colour, "linestyle": self.dashes}


def resize(axes: Any, size: tuple[float, float], left_inches: float = _MARGINS["left"]) -> None:
    width, height = size
    axes.figure.set_size_inches(size)
    axes.figure.subplots_adjust(
        left=left_inches / width,
        right=1 - _MARGINS["right"] / width,
        bottom=_MARGINS["bottom"] / height,
        top=1 - _MARGINS["top"] / height,
    )


def chart(size: tuple[float, float]) -> Callable[[Callable[..., None]], Callable[..., Markup]]:
    """Turn a function that draws on the axes in its first argument into one that returns SVG."""

    def decorate(draw: Callable[..., None]) -> Callable[..., Markup]:
        @wraps(draw)
        def render(*arguments: Any) -> Markup:
            out = io.StringIO()
            with mpl.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # about glyphs that it lacks
                figure = Figure()
                axes = figure.subplots()
                resize(axes, size)
                draw(axes, *arguments)
                figure.savefig(out, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
            document = out.getvalue()
            return Markup(document[document.index("<svg") :])  # HTML takes no XML prolog

        return render

    return decorate
