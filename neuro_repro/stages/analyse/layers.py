"""The analyses of a layer's geometry."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neuro_repro.analysis.geometry import (
    goal_expansion,
    layout_correlation,
    mean_cosine,
    principal_components,
    silent_share,
    steps_between,
)
from neuro_repro.analysis.statistics import CORRELATION, SHARE
from neuro_repro.figures.chart import Chart
from neuro_repro.recording.format import Recording
from neuro_repro.spec.dqn_analyses import LatentMap, SilentUnits, Similarity
from neuro_repro.spec.experiment import Experiment
from neuro_repro.stages.analyse.findings import Findings, ranged, run_labels, summarised
from neuro_repro.stages.analyse.recorded import recordings


def silent_units(analysis: SilentUnits, experiment: Experiment, out: Path) -> Findings:
    samples = pd.DataFrame(
        run | {"silent": silent_share(recording.activity, analysis.threshold)}
        for run, recording in recordings(analysis, experiment, out)
    )
    y_label = f"Share of silent {analysis.layer} units"
    return summarised(experiment, samples, "silent", SHARE, title="Silent units", y_label=y_label)


def _cells(analysis: Similarity, recording: Recording) -> Any:
    if analysis.cells == "all" or "row" not in recording.variables:
        ended = recording.variables.get("ended", np.zeros(len(recording.trial), bool))
        return ~recording.variables.get("goal", ended)
    row, column = recording.variables["row"], recording.variables["column"]
    return np.unique([np.argmax(down * row + right * column) for down in (-1, 1) for right in (-1, 1)])


def similarity(analysis: Similarity, experiment: Experiment, out: Path) -> Findings:
    samples = pd.DataFrame(
        run | {"cosine": mean_cosine(recording.activity[_cells(analysis, recording)])}
        for run, recording in recordings(analysis, experiment, out)
    )
    y_label = f"Mean cosine of two {'states' if analysis.cells == 'all' else 'corners'} ({analysis.layer})"
    return summarised(
        experiment, samples, "cosine", CORRELATION, title="Similarity of states", y_label=y_label
    )


def latent_map(analysis: LatentMap, experiment: Experiment, out: Path) -> Findings:
    samples, maps = [], []
    for run, recording in recordings(analysis, experiment, out):
        row, column = recording.variables["row"], recording.variables["column"]
        steps_apart = steps_between(row, column)
        measures = {
            "layout": layout_correlation(recording.activity, steps_apart),
            "goal_expansion": goal_expansion(recording.activity, steps_apart, recording.variables["goal"]),
        }
        samples.append(run | measures)
        if run["seed"] in experiment.seeds[: analysis.seeds_shown]:
            half = np.where(2 * row <= row.min() + row.max(), "top ", "bottom ")
            side = np.where(2 * column <= column.min() + column.max(), "left", "right")
            scores = dict(
                zip(("pc1", "pc2", "pc3"), principal_components(recording.activity, 3).T, strict=True)
            )
            maps.append(
                pd.DataFrame({**samples[-1], **recording.variables, "quadrant": half + side, **scores})
            )
    table = pd.concat(maps, ignore_index=True).sort_values("seed", kind="stable")
    table["panel"] = run_labels(experiment, table, "checkpoint", "seed") + table["layout"].map(
        " (ρ = {:.2f})".format
    )
    chart = Chart(
        kind="maps",
        title=f"The maze in the first three principal components ({analysis.layer})",
        note="Lines join neighbouring cells; each axis has its own scale. "
        "ρ: rank correlation of distances in the layer and in the maze. "
        f"The first {table['seed'].nunique()} of {experiment.spec.seeds} seeds.",
        columns=min(4, max(2, len(analysis.shown) or len(experiment.variants))),
    )
    return Findings(chart, table, pd.DataFrame(samples), ranged(layout=CORRELATION))
