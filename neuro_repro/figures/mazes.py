"""Mazes seen from above, from inside, and as a network lays them out."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from mpl_toolkits.mplot3d.art3d import Line3DCollection

from neuro_repro.figures.chart import Chart
from neuro_repro.figures.style import BLUE, GREEN, GREY, INK, ORANGE, PALE, PURPLE, SKY, VERMILION, text_size

CELLS = {
    "wall": "#444444",
    "floor": PALE,
    "start": SKY,
    "goal": VERMILION,
    "other goal": ORANGE,
    "penalty": PURPLE,
    "tower": GREEN,
}
QUADRANTS = {"top left": BLUE, "top right": ORANGE, "bottom left": GREEN, "bottom right": PURPLE}


def draw_maze(axes: Any, _: Chart, panel: pd.DataFrame) -> dict[str, Any]:
    image = np.zeros((panel["row"].max() + 1, panel["column"].max() + 1, 3))
    image[panel["row"], panel["column"]] = [to_rgb(CELLS[cell]) for cell in panel["cell"]]
    axes.pcolormesh(image, edgecolors="white", linewidth=0.6 if max(image.shape) <= 30 else 0)
    axes.invert_yaxis()
    axes.set_aspect("equal")
    axes.set_axis_off()
    return {name: Patch(color=colour) for name, colour in CELLS.items() if name in set(panel["cell"])}


def draw_view(axes: Any, _: Chart, panel: pd.DataFrame) -> dict[str, Any]:
    image = panel.pivot(index="row", columns="column", values="grey")
    axes.imshow(image, cmap="gray", vmin=0, vmax=255, interpolation="nearest")
    axes.set_axis_off()
    return {}


def draw_field(axes: Any, _: Chart, panel: pd.DataFrame) -> dict[str, Any]:
    image = np.full((panel["row"].max() + 2, panel["column"].max() + 2), np.nan)
    image[panel["row"], panel["column"]] = panel["activity"]
    axes.imshow(image, cmap="viridis", vmin=0, vmax=1, interpolation="nearest")
    goals = panel[panel["goal"]]
    star: dict[str, Any] = {"marker": "*", "markersize": 8, "linestyle": ""}
    star |= {"color": "white", "markeredgecolor": INK, "markeredgewidth": 0.5}
    axes.plot(goals["column"], goals["row"], **star)
    axes.title.set_fontsize(text_size(6.5))
    axes.set_axis_off()
    scale = {"peak": 1.0, "half of it": 0.5, "silent": 0.0}
    patches = {name: Patch(color=colormaps["viridis"](value)) for name, value in scale.items()}
    return {"reward": Line2D([], [], **star)} | patches


def draw_map(axes: Any, _: Chart, panel: pd.DataFrame) -> dict[str, Any]:
    panel = panel.dropna(subset="pc1")
    points = panel[["pc1", "pc2", "pc3"]].to_numpy()
    at = dict(zip(zip(panel["row"], panel["column"], strict=True), points, strict=True))
    links = [(at[r, c], at[next_to]) for r, c in at for next_to in ((r + 1, c), (r, c + 1)) if next_to in at]
    if links:
        axes.add_collection3d(Line3DCollection(links, colors=GREY, linewidths=0.5))
    axes.computed_zorder = False
    axes.patch.set_alpha(0)  # It would cover the neighbour's label.
    colours = [QUADRANTS[name] for name in panel["quadrant"]]
    axes.scatter(*points.T, c=colours, s=11, depthshade=False, zorder=3)
    axes.scatter(*points[panel["goal"]].T, c=INK, marker="*", s=70, depthshade=False, zorder=4)
    axes.view_init(elev=50, azim=-60)
    for axis, label in zip((axes.xaxis, axes.yaxis, axes.zaxis), ("PC 1", "PC 2", "PC 3"), strict=True):
        axis.set_ticks([])
        axis.set_label_text(label, fontsize=text_size(7))
        axis.labelpad = -14
        axis.set_pane_color((*to_rgb(PALE), 0.6))
    handles = {
        name: Line2D([], [], color=colour, marker="o", linestyle="") for name, colour in QUADRANTS.items()
    }
    return handles | {"goal": Line2D([], [], color=INK, marker="*", markersize=8, linestyle="")}
