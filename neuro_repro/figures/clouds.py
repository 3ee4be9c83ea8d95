"""Points in three dimensions, coloured by a value or joined as paths."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import CenteredNorm

from neuro_repro.figures.chart import Chart
from neuro_repro.figures.curves import series_styles
from neuro_repro.figures.style import GREY, PALE, text_size


def draw_cloud(axes: Any, chart: Chart, panel: pd.DataFrame) -> dict[str, Any]:
    """From the columns `x`, `y`, `z` and `value`. The axes are named `x_label` 1, 2 and 3."""
    points, values = panel[["x", "y", "z"]].to_numpy(float), panel["value"]
    size = min(12, max(1.5, 4000 / len(points)))
    # Its middle is grey, so that values near 0 still show on white.
    signed = {"cmap": "coolwarm", "norm": CenteredNorm()} if values.min() < 0 < values.max() else {}
    dots = axes.scatter(
        *points.T, c=values, s=size, linewidths=0, depthshade=False, rasterized=True, **signed
    )
    axes.figure.colorbar(dots, ax=axes, shrink=0.55, aspect=16, pad=0.03).outline.set_visible(False)
    _frame(axes, chart, points)
    return {}


def draw_paths(axes: Any, chart: Chart, panel: pd.DataFrame) -> dict[str, Any]:
    """A line through the rows of each series, or of each of its trials, from S to E."""
    styles, handles = series_styles(chart), {}
    for (name, *_), rows in panel.groupby([key for key in ("series", "trial") if key in panel]):
        points = rows[["x", "y", "z"]].to_numpy(float)
        (handles[name],) = axes.plot(
            *points.T, **styles[name] | {"marker": "", "linestyle": "solid", "linewidth": 0.7}
        )
        for letter, point in (("S", points[0]), ("E", points[-1])):
            axes.text(*point, letter, fontweight="bold", ha="center", va="center")
    _frame(axes, chart, panel[["x", "y", "z"]].to_numpy(float))
    return handles


def _frame(axes: Any, chart: Chart, points: Any) -> None:
    """Seen from nearly above, since the first two dimensions are the widest."""
    axes.view_init(elev=62, azim=-78)
    axes.set_proj_type("ortho")
    # One scale for all axes, since distances are what an embedding means. Stray points may leave the box.
    low, high = np.percentile(points, [0.5, 99.5], axis=0)
    spans = np.maximum(high - low, (high - low).max() / 5 or 1)
    for limit, middle, span in zip(
        (axes.set_xlim, axes.set_ylim, axes.set_zlim), (low + high) / 2, spans, strict=True
    ):
        limit(middle - span / 2, middle + span / 2)
    axes.set_box_aspect(spans, zoom=1.1)
    for number, axis in enumerate((axes.xaxis, axes.yaxis, axes.zaxis), 1):
        axis.set_ticks([])
        axis.set_label_text(f"{chart.x_label} {number}", fontsize=text_size(7))
        axis.labelpad = -14
        axis.set_pane_color(PALE, 0.4)
        axis.line.set_color(GREY)
