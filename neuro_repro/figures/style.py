"""The one look of all figures."""

from typing import Any

import matplotlib
import numpy as np

# Okabe & Ito's colours, which stay apart under every common kind of colour blindness.
BLUE, GREEN, VERMILION, PURPLE, SKY, ORANGE = "#0072B2", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#E69F00"
INK, GREY, PALE = "#222222", "#8A8A8A", "#F2F2F2"
MARKERS = "os^Dv<>Ph"
DASHES = ("solid", (0, (4, 1.2)), "solid", (0, (1, 1)), (0, (4, 1, 1, 1)))
PANEL_INCHES = (3.2, 2.4)

RC: dict[Any, Any] = {
    "font.family": "DejaVu Sans",
    "font.size": 8,
    "text.parse_math": False,  # A user's $ is a dollar sign.
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.7,
    "figure.titlesize": 9.5,
    "figure.titleweight": "bold",
    "figure.labelsize": 6.5,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "svg.fonttype": "none",  # Text stays editable.
    "svg.hashsalt": "neuro-repro",
}


def text_size(points: float) -> float:
    """A size in our look, scaled to the style in force."""
    return points * matplotlib.rcParams["font.size"] / RC["font.size"]


def colours(count: int) -> list[Any]:
    cycle = matplotlib.rcParams["axes.prop_cycle"]
    own = cycle.by_key().get("color", ())
    if cycle != matplotlib.rcParamsDefault["axes.prop_cycle"] and len(own) >= count:
        return list(own[:count])
    if count == 2:
        return [BLUE, VERMILION]
    if count <= 7:
        return [BLUE, GREEN, VERMILION, PURPLE, SKY, ORANGE, INK][:count]
    return list(matplotlib.colormaps["viridis"](np.linspace(0, 0.9, count)))
