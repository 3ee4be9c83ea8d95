"""The analyses that need only the log."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from neuro_repro.analysis.learning import mean_score, smoothed
from neuro_repro.analysis.statistics import mean_band
from neuro_repro.figures.chart import Chart
from neuro_repro.spec.analyses import FinalScore, LearningCurve, Transfer
from neuro_repro.spec.experiment import Experiment
from neuro_repro.stages.analyse.curves import curve_measures, read_curves, remeasurer, row_ranges, time_axis
from neuro_repro.stages.analyse.findings import (
    Findings,
    Measure,
    arranged,
    averaged,
    panel_names,
    seed_columns,
    seeds_note,
    summarised,
)

LOOKS: dict[str, dict[str, Any]] = {
    "score": {"y_label": "Score (1 is the best possible)", "y_range": (0, 1)},
    "reward": {"y_label": "Reward in an episode"},
    "length": {"y_label": "Steps in an episode"},
}


def learning_curve(analysis: LearningCurve, experiment: Experiment, out: Path) -> Findings:
    curves, axis, lines, windows = read_curves(analysis, experiment, out), time_axis(experiment), [], []
    for own in curves:
        windows.append(analysis.window or len(own.times) // 48 * 2 + 1)
        averages = smoothed(own.values, windows[-1])
        each = seed_columns(own.seeds["seed"], averages) if analysis.each_seed else {}
        lines.append(pd.DataFrame({**own.labels, axis: own.times, **mean_band(averages, own.within), **each}))
    table, columns = arranged(pd.concat(lines, ignore_index=True), experiment.spec.swept)
    span = " to ".join(map(str, sorted({min(windows), max(windows)})))
    note = seeds_note(experiment, table, axis, is_curve=True)
    if max(windows) > 1:
        note += f" Moving average of {span} {analysis.of}s."
    chart = Chart(
        kind="lines",
        title="Learning curves",
        x=axis,
        x_label=axis.capitalize(),
        note=note,
        columns=columns,
        **LOOKS[analysis.of],
    )
    samples, measures = curve_measures(analysis, experiment, curves, experiment.spec.swept)
    return Findings(
        chart, table, samples.drop(columns="jump_start"), measures, remeasurer(analysis, experiment, curves)
    )


def final_score(analysis: FinalScore, experiment: Experiment, out: Path) -> Findings:
    curves = read_curves(analysis, experiment, out)
    samples = pd.concat(
        [own.seeds.assign(score=mean_score(own.values[:, -analysis.window :])) for own in curves],
        ignore_index=True,
    )
    measure = Measure(row_ranges(curves), f"the final {analysis.of} (last {analysis.window})")
    looks = LOOKS[analysis.of] | {"title": f"Final {analysis.of}"}
    found = summarised(experiment, samples, "score", row_ranges(curves), **looks)
    return replace(found, measures={"score": measure})


def transfer(analysis: Transfer, experiment: Experiment, out: Path) -> Findings:
    curves = read_curves(analysis, experiment, out)
    samples, measures = curve_measures(analysis, experiment, curves, experiment.spec.swept)
    drawn = [name for name in analysis.measures if name in measures]
    table = pd.concat(
        [averaged(experiment, samples, name, measures[name]).assign(measure=name) for name in drawn],
        ignore_index=True,
    )
    table, _ = arranged(table, experiment.spec.swept)
    table = table.iloc[table.groupby("panel", sort=False).ngroup().argsort(kind="stable")]
    names = {name: measures[name].words.removeprefix("the ").capitalize() for name in drawn}
    table["panel"] = panel_names(table["panel"], table["measure"].map(names), ": ")
    note = seeds_note(experiment, table)
    if "reached_criterion" in samples and (never := int((samples["reached_criterion"] == 0).sum())):
        note += f" {never} of {len(samples)} never reached the criterion, and are censored at the end."
    chart = Chart(kind="dots", title="Transfer", note=note, columns=len(drawn))
    return Findings(chart, table, samples, measures, remeasurer(analysis, experiment, curves))
