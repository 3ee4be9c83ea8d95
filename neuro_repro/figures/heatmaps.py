"""Values from 0 to 1 on a grid."""

from typing import Any

import pandas as pd
from matplotlib import colormaps
from matplotlib.ticker import MaxNLocator

from neuro_repro.figures.chart import Chart

EMPTY = "#BBBBBB"


def draw_heatmap(axes: Any, chart: Chart, panel: pd.DataFrame) -> dict[str, Any]:
    """From the columns `x`, `y` and `value`. Without an `x_label`, the end of the panel's name serves."""
    grid = panel.pivot(index="y", columns="x", values="value")
    colours = colormaps["viridis"].with_extremes(bad=EMPTY)
    mesh = axes.pcolormesh(grid.columns, grid.index, grid, cmap=colours, vmin=0, vmax=1, rasterized=True)
    axes.figure.colorbar(mesh, ax=axes, ticks=[0, 0.5, 1], aspect=25, pad=0.03).outline.set_visible(False)
    x_label = chart.x_label or panel["panel"].iloc[0].rpartition(", ")[2].capitalize()
    axes.set(xlabel=x_label, ylabel=chart.y_label)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True))
    return {}
