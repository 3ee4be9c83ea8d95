"""The analyses that suit any layer: lesions, and those of plug-ins."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from neuro_repro.analysis.statistics import SHARE, UNBOUNDED
from neuro_repro.errors import InputError
from neuro_repro.figures.chart import Chart
from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.layer_analyses import Lesion, OwnAnalysis
from neuro_repro.spec.plugin import blamed
from neuro_repro.stages.analyse.findings import (
    Findings,
    Measure,
    averaged,
    ranged,
    run_labels,
    seeds_note,
    summarised,
)
from neuro_repro.stages.analyse.recorded import recordings
from neuro_repro.stages.analyse.scores import LOOKS


def lesion(analysis: Lesion, experiment: Experiment, out: Path) -> Findings:
    chosen = "chosen" if analysis.units else f"ranked by {analysis.rank_by}"
    samples, curves = [], []
    for run, recording in recordings(analysis, experiment, out):
        lesions = pd.DataFrame(recording.variables).assign(silenced=recording.activity.sum(1).astype(int))
        scores = lesions.groupby(["random", "silenced"])["score"].mean()
        intact, most = scores[False, 0], max(analysis.sizes)
        samples.append(
            run
            | {
                "drop": intact - scores[False, most],
                "drop_beyond_random": scores[True, most] - scores[False, most],
            }
        )
        curves += [
            run | {"series": name, "silenced": size, "score": scores[is_random, size] if size else intact}
            for is_random, name in ((False, chosen), (True, "random"))
            for size in (0, *analysis.sizes)
        ]
    table = averaged(
        experiment, pd.DataFrame(curves), "score", Measure(SHARE), "checkpoint", "series", "silenced"
    )
    chart = Chart(
        kind="lines",
        title=f"Lesions of {analysis.layer_of(experiment.variants[0].phases[0])}",
        x="silenced",
        x_label="Units silenced",
        note=f"{seeds_note(experiment, table, 'silenced')} {analysis.episodes} episodes after each lesion; "
        f"{analysis.controls} random lesions of each size.",
        columns=3,
        **LOOKS["score"],
    )
    return Findings(
        chart,
        table.assign(panel=run_labels(experiment, table, "checkpoint")),
        pd.DataFrame(samples),
        ranged(drop=(-1, 1), drop_beyond_random=(-1, 1)),
    )


def own(analysis: OwnAnalysis, experiment: Experiment, out: Path) -> Findings:
    """Draws the first measure. All are in the tables."""
    plugin, measurer, samples = analysis.part.plugin, analysis.part.build(), []
    for run, recording in recordings(analysis, experiment, out):
        if taken := run.keys() & set(analysis.measures):
            raise InputError(
                f"{plugin.name}: `{min(taken)}` is a column of every table; rename that measure."
            )
        with blamed(plugin.name):
            values = {name: float(value) for name, value in measurer.measure(recording).items()}
        if values.keys() != set(analysis.measures):
            raise InputError(
                f"{plugin.name}: `{analysis.part.name}` measured {', '.join(map(str, values)) or 'nothing'}, "
                f"but its `measures` are {', '.join(analysis.measures)}. Make them agree."
            )
        for name, (low, high) in measurer.ranges.items():
            if values.get(name, low) < low or values.get(name, high) > high:
                raise InputError(
                    f"{plugin.name}: `{name}` is {values[name]}, outside its `ranges`. Widen that."
                )
        samples.append(
            run | {name: values[name] if np.isfinite(values[name]) else np.nan for name in analysis.measures}
        )
    first = analysis.measures[0]
    title, y_label = (name.replace("_", " ").capitalize() for name in (analysis.part.name, first))
    within = measurer.ranges.get(first, UNBOUNDED)
    found = summarised(experiment, pd.DataFrame(samples), first, within, title=title, y_label=y_label)
    return replace(found, measures=ranged(**measurer.ranges))
