"""Means with intervals: as lines along an axis, or as one dot for each series."""

from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator
from matplotlib.transforms import offset_copy

from neuro_repro.figures.chart import MARKED_POINTS, SEED_COLUMN, Chart
from neuro_repro.figures.style import DASHES, GREY, MARKERS, colours

UPRIGHT_LABELS = 3  # More are slanted.
SEED_POINT = {
    "linestyle": "",
    "marker": "o",
    "markersize": 2.8,
    "fillstyle": "none",
    "markeredgewidth": 0.6,
    "alpha": 0.7,
}


def series_styles(chart: Chart) -> dict[str, dict[str, Any]]:
    names = chart.series
    return {
        name: {"color": colour, "linestyle": DASHES[i % len(DASHES)], "marker": MARKERS[i % len(MARKERS)]}
        for i, (name, colour) in enumerate(zip(names, colours(len(names)), strict=True))
    }


def _seeds(rows: pd.DataFrame) -> Any:
    """[rows, seeds]; empty if the table has only means."""
    return rows.filter(regex=rf"^{SEED_COLUMN}\d+$").to_numpy(float)


def draw_lines(axes: Any, chart: Chart, panel: pd.DataFrame) -> dict[str, Any]:
    styles, handles = series_styles(chart), {}
    if chart.x and panel[chart.x].dtype == bool:
        panel = panel.astype({chart.x: str})
    groups = panel.groupby("series", sort=False)
    for index, (name, rows) in enumerate(groups):
        style, x, place = styles[name], rows[chart.x], axes.transData
        seeds = _seeds(rows)
        if len(rows) > MARKED_POINTS:
            style["marker"] = ""
            if seeds.size:
                colour = style["color"] if len(groups) > 1 else GREY
                axes.plot(x, seeds, color=colour, alpha=0.7, linewidth=0.5)
            else:
                axes.fill_between(x, rows["low"], rows["high"], color=style["color"], alpha=0.2, linewidth=0)
        else:
            if seeds.size:
                axes.plot(x, seeds, alpha=0)
            axes.plot(x, rows["mean"], alpha=0)  # Shifted lines do not count towards the axes' limits.
            axes.vlines(x, rows["low"], rows["high"], alpha=0)
            if rows["low"].notna().any():  # Side by side, so that no interval hides another.
                shift = min(2.5, 10 / len(groups)) * (index - (len(groups) - 1) / 2)
                place = offset_copy(place, axes.figure, shift, units="points")
            if seeds.size:
                axes.plot(x, seeds, color=style["color"], transform=place, **SEED_POINT)
            axes.vlines(x, rows["low"], rows["high"], color=style["color"], linewidth=0.9, transform=place)
        axes.plot(x, rows["mean"], **style, transform=place)
        handles[name] = Line2D([], [], **style)
    if pd.api.types.is_numeric_dtype(panel[chart.x]):
        _tick(axes, panel[chart.x].unique())
    _label(axes, chart)
    return handles


def _tick(axes: Any, values: Any) -> None:
    if values.min() > 0 and values.max() >= 50 * values.min() and len(values) <= MARKED_POINTS:
        axes.set_xscale("log")
        axes.minorticks_off()
    if len(values) <= 8 or axes.get_xscale() == "log":
        axes.set_xticks(values, [f"{value:g}" for value in values])
    else:
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if values.max() >= 10_000:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def draw_dots(axes: Any, chart: Chart, panel: pd.DataFrame) -> dict[str, Any]:
    styles = series_styles(chart)
    for x, (row, seeds) in enumerate(zip(panel.itertuples(), _seeds(panel), strict=True)):
        colour = styles[row.series]["color"]
        axes.vlines(x, row.low, row.high, color=colour)
        axes.plot(x, row.mean, **styles[row.series], markersize=6)
        if seeds.size:  # Beside the interval, so that neither hides the other.
            beside = x + np.linspace(0.12, 0.36, len(seeds))
            axes.plot(beside, seeds, color=colour, **SEED_POINT | {"markersize": 3.5})
    slant = {"rotation": 40, "ha": "right"} if len(panel) > UPRIGHT_LABELS else {}
    axes.set_xticks(range(len(panel)), [fill(name, 30 if slant else 14) for name in panel["series"]], **slant)
    axes.set_xlim(-0.6, len(panel) - 0.4)
    _label(axes, chart)
    axes.set_xlabel("")
    return {}


def _label(axes: Any, chart: Chart) -> None:
    axes.set(xlabel=chart.x_label, ylabel=fill(chart.y_label, 34))
    for mark, draw in ((chart.x_mark, axes.axvline), (chart.y_mark, axes.axhline)):
        if mark is not None:
            draw(mark, color=GREY, linestyle=":", linewidth=0.9, zorder=0)
    if chart.y_range:
        low, high = chart.y_range
        axes.set_ylim(low - 0.02 * (high - low), high + 0.02 * (high - low))
