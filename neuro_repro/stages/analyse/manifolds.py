"""The figures of towers agents' manifolds, over seeds."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neuro_repro.analysis.decoding import GP_POINTS
from neuro_repro.analysis.statistics import CORRELATION
from neuro_repro.figures.chart import Chart
from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.towers import Towers
from neuro_repro.spec.towers_analyses import Manifold
from neuro_repro.stages.analyse.findings import (
    COMPUTED,
    Findings,
    Measure,
    averaged,
    panel_names,
    ranged,
    run_labels,
    seeds_note,
)
from neuro_repro.stages.analyse.recorded import recording_paths
from neuro_repro.stages.analyse.towers import steps_note
from neuro_repro.stages.analyse.towers_manifold import (
    PATHS_DRAWN,
    RANGES,
    VARIABLES,
    RunManifold,
    run_manifold,
)
from neuro_repro.stages.manifold.charts import DECODER_NAMES, METHOD_NAMES
from neuro_repro.workers import workers

SERIES = METHOD_NAMES | {"untrained": "MIND, untrained twin"}
SCORES = {
    "r": "Reconstruction index (r)",
    "r_centred": "The same, unit means removed",
    "mse": "Mean squared error",
}
COLOURS = {
    "evidence": "evidence (towers)",
    "position": "position (cm)",
    "luminance": "luminance (grey level)",
}
Runs = list[tuple[dict[str, Any], RunManifold]]


def manifold(analysis: Manifold, experiment: Experiment, out: Path) -> Findings:
    settings = analysis.model_copy(update={"name": None, "title": None, "shown": (), "show": "embedding"})
    jobs = [
        (run, (tuple(paths), settings, run["seed"], phase.env_as(Towers).length))
        for run, phase, paths in recording_paths(analysis, experiment, out)
    ]
    if missing := [job for _, job in jobs if job not in COMPUTED]:
        with workers() as pool:
            COMPUTED.update(
                zip(missing, pool.map(f"{run_manifold.__module__}:run_manifold", missing), strict=True)
            )
    runs = [(run, COMPUTED[job]) for run, job in jobs]
    draw = {"reconstruction": _reconstruction, "decoding": _decoding}.get(analysis.show, _points)
    return Findings(
        *draw(analysis, experiment, runs),
        pd.DataFrame(run | found.measures for run, found in runs),
        ranged(**RANGES),
    )


def _panels(experiment: Experiment, table: pd.DataFrame, last: Any, *keys: str) -> Any:
    return panel_names(run_labels(experiment, table, "checkpoint", *keys), last)


def _points(analysis: Manifold, experiment: Experiment, runs: Runs) -> tuple[Chart, pd.DataFrame]:
    steps = pd.concat([found.points[analysis.show].assign(**run) for run, found in runs], ignore_index=True)
    method, note = "MIND", f"The first 3 of {max(analysis.dims)} dimensions."
    if analysis.show == "paths":
        table = steps.assign(
            panel=run_labels(experiment, steps, "checkpoint", "seed"),
            series=steps["choice"].map({-1: "left", 1: "right"}) + " choice",
        )
        note += f" Each agent's first {PATHS_DRAWN} trials with either choice, from S to E."
    else:
        table = steps.melt([key for key in steps if key not in VARIABLES], VARIABLES).sort_values(
            "seed", kind="stable"
        )
        table["panel"] = _panels(experiment, table, table["variable"].map(COLOURS), "seed")
        if analysis.show == "tsne":
            method, note = "t-SNE", f"Fitted to {analysis.tsne_points:,} random steps."
        note += f" {len(steps) // len(runs):,} are drawn of {steps_note(analysis)}."
    kind: Any = "paths" if analysis.show == "paths" else "clouds"
    chart = Chart(kind=kind, title=f"{method} of the {analysis.layer}", x_label=method, note=note, columns=3)
    drawn = ["series", "trial"] if analysis.show == "paths" else ["value"]
    return chart, table[["condition", "panel", "x", "y", "z", *drawn]].round(4)


def _by_dimensions(
    experiment: Experiment, scores: pd.DataFrame, note: str = "", **looks: Any
) -> tuple[Chart, pd.DataFrame]:
    scores = scores.reset_index(drop=True)
    within = pd.Series([(0, np.inf) if name == SCORES["mse"] else CORRELATION for name in scores["measure"]])
    table = averaged(experiment, scores, "value", Measure(within), "checkpoint", "measure", "method", "dims")
    note = f"{seeds_note(experiment, table)} {note}".strip()
    table = table.assign(
        series=table["method"].map(SERIES), panel=_panels(experiment, table, table["measure"])
    )
    return Chart(kind="lines", x="dims", x_label="Dimensions", columns=3, note=note, **looks), table


def _reconstruction(analysis: Manifold, experiment: Experiment, runs: Runs) -> tuple[Chart, pd.DataFrame]:
    wide = pd.concat([found.reconstruction.assign(**run) for run, found in runs]).rename(columns=SCORES)
    scores = wide.melt([key for key in wide if key not in SCORES.values()], var_name="measure")
    # The twin's activity has another scale, so its errors cannot be compared.
    scores = scores[(scores["method"] != "untrained") | (scores["measure"] != SCORES["mse"])]
    return _by_dimensions(
        experiment,
        scores,
        title=f"Reconstructing the {analysis.layer}",
        y_label="In held-out trials",
    )


def _decoding(analysis: Manifold, experiment: Experiment, runs: Runs) -> tuple[Chart, pd.DataFrame]:
    scores = pd.concat([found.decoding.assign(**run) for run, found in runs]).sort_values(
        "decoder", kind="stable"
    )
    scores = scores.assign(
        value=scores["r"], measure=scores["decoder"].map(DECODER_NAMES) + ": " + scores["variable"]
    )
    full = scores["method"] == "full"
    scores = pd.concat(
        [scores[~full], *(scores[full].assign(dims=dims) for dims in sorted(set(analysis.dims)))]
    )
    note = f"The Gaussian process is fitted to {GP_POINTS:,} random training steps."
    return _by_dimensions(
        experiment,
        scores,
        title=f"Decoding from the {analysis.layer}",
        y_label="Held-out correlation, r",
        y_range=(-0.2, 1),
        note=note,
    )
