"""The analyses that need only the scores."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from neuro_repro.analysis.learning import curve_measures, mean_score, smoothed
from neuro_repro.analysis.statistics import Floats, mean_interval
from neuro_repro.figures.chart import Chart
from neuro_repro.spec.analyses import CurveAnalysis, FinalScore, LearningCurve
from neuro_repro.spec.experiment import Experiment
from neuro_repro.stages.analyse.findings import (
    Findings,
    arranged,
    identity,
    seed_columns,
    seeds_note,
    summarised,
)

LOOKS: dict[str, dict[str, Any]] = {
    "score": {"y_label": "Score (share of episodes solved)", "y_range": (0, 1)},
    "reward": {"y_label": "Reward in an episode"},
    "length": {"y_label": "Steps in an episode"},
}


def score_curves(
    analysis: CurveAnalysis, experiment: Experiment, out: Path
) -> Iterator[tuple[Any, Any, Floats, Floats]]:
    """For each condition, sweep point and phase: its labels, a frame of its seeds, times, and scores."""
    keys = ["condition", *experiment.spec.swept, "phase"]
    # Unlike scores.csv, the log also has the updates in which no trial ended.
    table = pd.read_csv(
        out / "log.csv",
        usecols=[*keys, "seed", _axis(experiment), analysis.of],
        dtype=dict.fromkeys(keys, str),
        keep_default_na=False,
        na_values={analysis.of: [""]},
    )
    groups = table.groupby(keys)
    for variant in experiment.variants:
        for phase in analysis.phases_of(variant.phases):
            labels = identity(variant, phase)
            scores = groups.get_group(tuple(labels.values())).pivot(
                index="seed", columns=_axis(experiment), values=analysis.of
            )
            seeds = pd.DataFrame({**labels, "seed": scores.index, "checkpoint": phase.checkpoints[-1]})
            yield labels, seeds, scores.columns.to_numpy(), scores.to_numpy()


def _axis(experiment: Experiment) -> str:
    return experiment.unit.removesuffix("s")


def learning_curve(analysis: LearningCurve, experiment: Experiment, out: Path) -> Findings:
    curves, samples, windows = [], [], []
    for labels, seeds, times, scores in score_curves(analysis, experiment, out):
        windows.append(analysis.window or len(times) // 48 * 2 + 1)
        averages = smoothed(scores, windows[-1])
        each = seed_columns(seeds["seed"], averages) if analysis.each_seed else {}
        curves.append(pd.DataFrame({**labels, _axis(experiment): times, **mean_interval(averages), **each}))
        measures = curve_measures(scores, times, windows[-1], analysis.threshold, analysis.of == "length")
        samples.append(seeds.assign(**measures))
    table, columns = arranged(pd.concat(curves, ignore_index=True), experiment.spec.swept)
    span = " to ".join(map(str, sorted({min(windows), max(windows)})))
    note = seeds_note(experiment, analysis.each_seed)
    if max(windows) > 1:
        note += f" Moving average of {span} {analysis.of}s."
    chart = Chart(
        kind="lines",
        title="Learning curves",
        x=_axis(experiment),
        x_label=_axis(experiment).capitalize(),
        note=note,
        columns=columns,
        **LOOKS[analysis.of],
    )
    return Findings(chart, table, pd.concat(samples, ignore_index=True))


def final_score(analysis: FinalScore, experiment: Experiment, out: Path) -> Findings:
    samples = [
        seeds.assign(score=mean_score(scores[:, -analysis.window :]))
        for _, seeds, _, scores in score_curves(analysis, experiment, out)
    ]
    return summarised(
        experiment,
        pd.concat(samples, ignore_index=True),
        "score",
        title=f"Final {analysis.of}",
        **LOOKS[analysis.of],
    )
