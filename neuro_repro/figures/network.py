"""An agent's networks as boxes and arrows: the trunk in a row, then a row for each head."""

import itertools
from typing import Any

import pandas as pd
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch

from neuro_repro.figures.chart import Chart
from neuro_repro.figures.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, VERMILION, text_size

TRUNK = ("image", "encoder", "core", "successor")
COLOURS = {
    "image": GREY,
    "encoder": GREEN,
    "core": PURPLE,
    "value": BLUE,
    "critic": BLUE,
    "prediction": VERMILION,
    "actor": VERMILION,
}


def draw_network(axes: Any, _: Chart, panel: pd.DataFrame) -> dict[str, Any]:
    names = list(panel["network"].unique())
    trunk = [name for name in names if name in TRUNK]
    heads = dict(zip(itertools.chain([1, -1], itertools.count(-3, -2)), names[len(trunk) :], strict=False))
    chains = {0: panel[panel["network"].isin(trunk)]}
    chains |= {y: panel[panel["network"] == name] for y, name in heads.items()}
    fork = None
    for y, layers in chains.items():
        previous = fork
        for x, layer in enumerate(layers.itertuples(), len(chains[0]) if y else 0):
            colour = COLOURS.get(layer.network, ORANGE)
            frame = {"boxstyle": "round,pad=0.45", "facecolor": to_rgba(colour, 0.15), "edgecolor": colour}
            text = f"{layer.layer}\n{layer.shape}\n{layer.detail}"
            box = axes.text(x, y, text, ha="center", va="center", fontsize=text_size(6.5), bbox=frame)
            if previous:
                ends = {"patchA": previous.get_bbox_patch(), "patchB": box.get_bbox_patch()}
                arrow = {"arrowstyle": "->", "color": INK, **ends}
                axes.annotate("", box.get_position(), previous.get_position(), arrowprops=arrow, zorder=4)
            previous = box
        fork = fork or previous
    width = len(chains[0]) + max((len(chains[y]) for y in heads), default=0)
    axes.set(xlim=(-0.5, width - 0.5), ylim=(min(-1, *chains) - 0.6, 1.6))
    axes.set_axis_off()
    return {name: Patch(color=COLOURS.get(name, ORANGE), alpha=0.5) for name in names if name != "image"}
