"""Draws a saved chart as PNG and PDF."""

import warnings
from collections.abc import Mapping
from math import ceil
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure

from neuro_repro.figures.chart import Chart, read_chart
from neuro_repro.figures.clouds import draw_cloud, draw_paths
from neuro_repro.figures.curves import UPRIGHT_LABELS, draw_dots, draw_lines
from neuro_repro.figures.heatmaps import draw_heatmap
from neuro_repro.figures.mazes import draw_field, draw_map, draw_maze, draw_view
from neuro_repro.figures.network import draw_network
from neuro_repro.figures.style import PANEL_INCHES, RC, VERMILION, text_size
from neuro_repro.files import replacing

# For each kind: what draws one panel and returns its legend, the panel's size, and its projection.
KINDS: dict[str, tuple[Any, tuple[float, float], str | None]] = {
    "lines": (draw_lines, PANEL_INCHES, None),
    "dots": (draw_dots, PANEL_INCHES, None),
    "mazes": (draw_maze, (2.2, 2.2), None),
    "views": (draw_view, (2.2, 2.2), None),
    "fields": (draw_field, (1.25, 1.4), None),
    "network": (draw_network, (7.5, 2.2), None),
    "maps": (draw_map, (2.2, 2.2), "3d"),
    "paths": (draw_paths, (2.6, 2.2), None),
    "heatmaps": (draw_heatmap, (2.9, 2.3), None),
    "clouds": (draw_cloud, (2.9, 2.0), None),
}
# Without these the files would name the library's version and the time.
METADATA: dict[str, dict[str, None]] = {
    ".png": {"Software": None},
    ".pdf": {"Creator": None, "Producer": None, "CreationDate": None},
    ".svg": {"Creator": None, "Date": None},
}
LEAST_SHRINK = 0.6


def draw(chart_path: Path, folder: Path, style: Mapping[str, Any] | None = None) -> None:
    """`style` is from `read_style`."""
    style = style or {}
    # "default" overrides the user's matplotlibrc, which would change the bytes.
    with (
        matplotlib.style.context(["default", RC]),
        matplotlib.rc_context(dict[Any, Any](style)),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = _figure(*read_chart(chart_path), style.get("figure.figsize", [None])[0])
        for suffix in dict.fromkeys((".png", ".pdf", f".{style.get('savefig.format', 'png')}")):
            with replacing(folder / chart_path.with_suffix(suffix).name) as draft:
                figure.savefig(draft, metadata=METADATA[suffix])


def _figure(chart: Chart, table: pd.DataFrame, page_width: float | None) -> Figure:
    _, (width, height), _ = KINDS[chart.kind]
    panels = list(table.groupby("panel", sort=False))
    if chart.kind in ("views", "mazes"):
        aspect = (table["row"].max() + 1) / (table["column"].max() + 1)
        width = 7 if chart.columns == 1 and aspect < 0.5 else width
        height = 0.2 + 0.9 * width * min(aspect, 2)
    if (
        chart.kind == "dots" and len(panels[0][1]) > UPRIGHT_LABELS
    ):  # Long slanted ones would flatten the axes.
        height += 0.04 * max(0, min(30, table["series"].str.len().max()) - 16)
    columns = min(chart.columns, len(panels))
    if page_width:  # The text keeps its size, so a narrow page gets fewer columns.
        columns = max(1, min(columns, int(page_width / (LEAST_SHRINK * width))))
        shrink = page_width / (width * columns)
        width, height = width * shrink, height * min(shrink, 1)
    rows, zoom = ceil(len(panels) / columns), text_size(1)
    figure = Figure((width * columns, height * rows + 0.6), layout="constrained")
    legend: dict[str, Any] = {}
    for index, (name, panel) in enumerate(panels):
        draw_panel, _, projection = KINDS[panel["kind"].iloc[0] if "kind" in panel else chart.kind]
        axes = figure.add_subplot(rows, columns, index + 1, projection=projection)
        letters = max(24, int(width * 16 / zoom))
        axes.set_title("\n".join(fill(line, letters) for line in str(name).splitlines()))
        legend |= draw_panel(axes, chart, panel)
        if "x_label" in panel:
            axes.set_xlabel(panel["x_label"].iloc[0])
    if legend and list(legend) != ["default"]:
        labels = [fill(label, 28) for label in legend]
        _add_legend(figure, list(legend.values()), labels, page_width)
    figure.suptitle(fill(chart.title, int(figure.get_figwidth() * 11 / zoom)), x=0.01, ha="left")
    note = fill(f"{chart.warning} {chart.note}".strip(), int(figure.get_figwidth() * 19 / zoom))
    figure.supxlabel(note, x=0.01, ha="left", color=VERMILION if chart.warning else "#555555")
    if page_width:
        figure.set_figheight(figure.get_figheight() + 0.11 * zoom * note.count("\n"))
    return figure


def _add_legend(figure: Figure, handles: list[Any], labels: list[str], page_width: float | None) -> None:
    """To the right, which widens the figure; on a narrow page, inside the first panel."""
    label_width = 0.06 * min(28, max(map(len, labels)))
    if page_width and page_width < 4 * (0.6 + label_width):
        figure.axes[0].legend(handles, labels, frameon=True, edgecolor="none")
        return
    figure.set_figwidth(page_width or figure.get_figwidth() + 0.6 + label_width)
    lines = sum(label.count("\n") + 1 for label in labels)
    figure.set_figheight(max(figure.get_figheight(), 0.2 * lines + 1))
    figure.legend(handles, labels, loc="outside right center")
