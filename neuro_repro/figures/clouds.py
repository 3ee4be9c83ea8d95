"""Points in three dimensions, coloured by a value or joined as paths."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import CenteredNorm, ListedColormap, Normalize
from scipy.spatial.transform import Rotation

from neuro_repro.figures.chart import Chart
from neuro_repro.figures.curves import series_styles
from neuro_repro.figures.style import GREY, text_size

# Nearly along the third dimension, since the first two are the widest. matplotlib's 3D axes would leave
# most of a panel to their box.
VIEW = Rotation.from_euler("yx", [-20, 20], degrees=True).as_matrix().round(6)
ARROW_POINTS = 18


def _seen(rows: pd.DataFrame) -> Any:
    """Columns: rightwards, upwards and towards the reader."""
    return rows[["x", "y", "z"]].to_numpy(float) @ VIEW.T


def draw_cloud(axes: Any, chart: Chart, panel: pd.DataFrame) -> dict[str, Any]:
    """From the columns `x`, `y`, `z` and `value`. The axes are named `x_label` 1, 2 and 3.

    A column `class_name` may name the values, and `is_angle` say that they go round.
    """
    points, values = _seen(panel), panel["value"].to_numpy()
    order, size = points[:, 2].argsort(kind="stable"), min(12, max(1.5, 5000 / len(points)))
    # Its middle is grey, so that values near 0 still show on white.
    scale: dict[str, Any] = (
        {"cmap": "coolwarm", "norm": CenteredNorm()} if values.min() < 0 < values.max() else {}
    )
    classes = panel.reindex(columns=["value", "class_name"]).dropna().drop_duplicates().sort_values("value")
    if len(classes):
        colours = ListedColormap(colormaps["tab10"](np.arange(values.max() + 1, dtype=int)))
        scale = {"cmap": colours, "norm": Normalize(-0.5, values.max() + 0.5)}
    elif "is_angle" in panel and panel["is_angle"].any():
        scale = {"cmap": "hsv", "norm": Normalize(-np.pi, np.pi)}
    dots = axes.scatter(*points[order, :2].T, c=values[order], s=size, linewidths=0, rasterized=True, **scale)
    bar = axes.figure.colorbar(dots, ax=axes, shrink=0.7, aspect=18, pad=0.01)
    bar.outline.set_visible(False)
    if len(classes):
        bar.set_ticks(classes["value"], labels=classes["class_name"].str.slice(0, 16))
    _frame(axes, chart)
    return {}


def draw_paths(axes: Any, chart: Chart, panel: pd.DataFrame) -> dict[str, Any]:
    """A line through the rows of each series, or of each of its trials, from S to E."""
    styles, handles = series_styles(chart), {}
    for (name, *_), rows in panel.groupby([key for key in ("series", "trial") if key in panel]):
        points = _seen(rows)[:, :2]
        (handles[name],) = axes.plot(*points.T, color=styles[name]["color"], linewidth=0.7)
        for letter, point in (("S", points[0]), ("E", points[-1])):
            axes.text(*point, letter, fontweight="bold", ha="center", va="center")
    _frame(axes, chart)
    return handles


def _frame(axes: Any, chart: Chart) -> None:
    # One scale for all directions, since distances are what an embedding means.
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_axis_off()
    corner = {"xy": (0.06, 0.02), "xycoords": "axes fraction", "textcoords": "offset points"}
    for number, direction in enumerate(VIEW[:2].T, 1):
        axes.annotate(
            f"{chart.x_label} 1" if number == 1 else str(number),
            xytext=direction / np.linalg.norm(direction) ** 0.5 * ARROW_POINTS,
            ha="left" if number == 1 else "center",
            va="center",
            fontsize=text_size(6.5),
            arrowprops={"arrowstyle": "-", "color": GREY, "linewidth": 0.6, "shrinkA": 0, "shrinkB": 0},
            **corner,
        )
