"""The figures of a comparison of manifolds, as charts with their tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from neuro_repro.figures.chart import DECODER_NAMES, METHOD_NAMES, Chart
from neuro_repro.measures.decoding import GP_POINTS, with_full_at_each_dims
from neuro_repro.measures.manifold import Comparison
from neuro_repro.measures.samples import Samples
from neuro_repro.measures.statistics import Floats

SHOWN_POINTS, NAMED_LABELS = 5000, 10
ONE_SPLIT = "One split of the trials, so no interval."


@dataclass(frozen=True)
class PointCloud:
    points: dict[str, Floats]  # for each method, [shown samples, 3]
    colours: dict[str, Floats]  # each [shown samples]
    note: str


def cloud(found: Comparison, dims: int) -> PointCloud:
    """Evenly spaced samples, in the first three of `dims` dimensions."""
    count = len(found.held_out)
    rows = np.linspace(0, count - 1, min(count, SHOWN_POINTS)).round().astype(int)
    points = {
        METHOD_NAMES[method]: np.pad(found.embeddings[method, dims][rows], ((0, 0), (0, 2)))[:, :3]
        for method in ("mind", "pca")
    }
    variables = found.samples.variables or {"sample number": found.samples.rows.astype(float)}
    axes = f"The first 3 of {dims} dimensions" if dims > 3 else f"A {dims}-dimensional embedding"
    note = f"{axes}; {len(rows):,} of {count:,} samples, from training and held-out trials."
    return PointCloud(points, {name: values[rows] for name, values in variables.items()}, note)


def embedding(shown: PointCloud, samples: Samples) -> tuple[Chart, pd.DataFrame]:
    points = pd.DataFrame(shown.points["MIND"], columns=["x", "y", "z"])
    panels = []
    for name, values in shown.colours.items():
        panel = points.assign(panel=f"Coloured by {name}", value=values)
        if name in samples.angles:
            panel = panel.assign(panel=f"Coloured by {name} (radians)", is_angle=1)
        elif 0 < len(labels := samples.labels.get(name, ())) <= NAMED_LABELS:
            panel["class_name"] = np.array(labels, object)[values.astype(int)]
        panels.append(panel)
    chart = Chart(kind="clouds", title="The MIND manifold", note=shown.note, columns=3, x_label="MIND")
    return chart, pd.concat(panels)


def reconstruction(found: Comparison) -> tuple[Chart, pd.DataFrame]:
    table = found.reconstruction
    panels = [
        table.assign(panel="Reconstruction index"),
        table.assign(panel="With each unit's mean removed", r=table["r_centred"]),
    ]
    return _lines(pd.concat(panels), "Reconstructing the activity of held-out trials", ONE_SPLIT)


def decoding(found: Comparison) -> tuple[Chart, pd.DataFrame]:
    table = with_full_at_each_dims(found.decoding)
    table["panel"] = table["decoder"].map(DECODER_NAMES) + ": " + table["variable"]
    note = f"{ONE_SPLIT} The Gaussian process is fitted to at most {GP_POINTS:,} random training samples."
    return _lines(table, "Decoding in held-out trials", note)


def _lines(table: pd.DataFrame, title: str, note: str) -> tuple[Chart, pd.DataFrame]:
    table = table.assign(series=table["method"].map(METHOD_NAMES), mean=table["r"], low=np.nan, high=np.nan)
    chart = Chart(
        kind="lines",
        title=title,
        note=note,
        columns=2,
        series=list(METHOD_NAMES.values()),
        x="dims",
        x_label="Dimensions",
        y_label="Held-out correlation, r",
        y_range=(np.nanmin([0, table["r"].min()]), 1),
    )
    return chart, table[["panel", "series", "dims", "mean", "low", "high"]]
