"""A towers agent's choices and the tuning of its units."""

from pathlib import Path

import numpy as np
import pandas as pd

from neuro_repro.analysis.choices import choice_measures
from neuro_repro.analysis.statistics import SHARE, Floats
from neuro_repro.analysis.tuning import monotonicity, tuning_curves
from neuro_repro.figures.chart import Chart
from neuro_repro.recording.format import Recording
from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.towers_analyses import ActivityAnalysis, Behaviour, Tuning
from neuro_repro.stages.analyse.findings import Findings, panel_names, profile, ranged, run_labels
from neuro_repro.stages.analyse.recorded import recordings

LEAST_SAMPLES, BINS, MONOTONIC = 20, 20, 0.8


def behaviour(analysis: Behaviour, experiment: Experiment, out: Path) -> Findings:
    samples, frames = [], []
    for run, recording in recordings(analysis, experiment, out):
        left, right, choice = (recording.variables[key] for key in ("left_towers", "right_towers", "choice"))
        samples.append(
            run
            | choice_measures(left, right, choice, recording.variables["success"])
            | {"reward": recording.variables["reward"].mean()}
        )
        frames.append(
            pd.DataFrame(run | {"x": right, "y": left, "evidence": right - left, "value": choice > 0})[
                choice != 0
            ]
        )
    trials, runs = pd.concat(frames, ignore_index=True), list(run)
    timeouts = len(samples) * analysis.trials - len(trials)
    note = f"{analysis.trials:,} fresh trials each in PyBullet; time-outs left out: {timeouts}."
    if trials.empty:  # An agent that never chooses has an empty figure.
        trials = pd.DataFrame([run | {"x": 0, "y": 0, "evidence": 0, "value": np.nan}])
    if analysis.show == "confusion":
        pooled = [key for key in runs if key != "seed"]
        table = trials.groupby([*pooled, "x", "y"], sort=False)["value"].mean().reset_index()
        table["panel"] = run_labels(experiment, table, "checkpoint")
        note = f"Share of right turns, over all {experiment.spec.seeds} seeds; grey did not occur. {note}"
        chart = Chart(
            kind="heatmaps",
            title="Choices by both counts",
            x_label="Right towers",
            y_label="Left towers",
            note=note,
            columns=3,
        )
    else:
        chart, table = profile(
            experiment,
            trials.groupby([*runs, "evidence"])["value"].mean().reset_index(),
            "evidence",
            "value",
            SHARE,
            each_seed=True,
            title="Psychometric curve",
            x_label="Right minus left towers",
            y_label="Share of right turns",
            y_range=(0, 1),
            x_mark=0,
            y_mark=0.5,
            note=note,
        )
        table = table.sort_values("evidence", kind="stable")
    shares = dict.fromkeys(("accuracy", "easy_accuracy", "errors_near_zero", "timeouts"), SHARE)
    sizes = dict.fromkeys(("errors", "count_effect", "slope_t"), (0, np.inf))
    lows, highs = zip(
        *(p.env.return_range for v in experiment.variants for p in analysis.phases_of(v.phases)), strict=True
    )
    ranges = ranged(**shares, **sizes, reward=(min(lows), max(highs)))
    return Findings(chart, table, pd.DataFrame(samples), ranges)


def analysed_steps(recording: Recording, analysis: ActivityAnalysis) -> Recording:
    return recording.where(~recording.variables["in_arms"]) if analysis.stem_only else recording


def steps_note(analysis: ActivityAnalysis) -> str:
    return f"{analysis.steps:,} steps" + analysis.stem_only * ", less those in the arms"


def _edges(values: Floats) -> Floats:
    """A bin for each whole number, or equal bins; the outermost hundredth of the samples is left out."""
    low, high = np.quantile(values, [0.005, 0.995], method="nearest")
    return (
        np.arange(low - 0.5, high + 1)
        if values.dtype.kind == "i"
        else np.linspace(low, high + 1e-6, BINS + 1)
    )


def tuning(analysis: Tuning, experiment: Experiment, out: Path) -> Findings:
    samples, maps, constant = [], [], []
    for run, recording in recordings(analysis, experiment, out):
        recording = analysed_steps(recording, analysis)
        varies = np.ptp(recording.activity, axis=0) > 0
        constant.append((~varies).sum())
        trends = {}
        for name in ("evidence", "position", "luminance"):
            edges = _edges(recording.variables[name])
            curves = tuning_curves(
                recording.activity[:, varies], recording.variables[name], edges, LEAST_SAMPLES
            )
            trends[name] = pd.Series(monotonicity(curves))
            scaled = pd.DataFrame(curves, ((edges[1:] + edges[:-1]) / 2).round(2))
            scaled = (scaled - scaled.min()) / (scaled.max() - scaled.min())
            order = np.argsort(scaled.fillna(-1).to_numpy().argmax(0), kind="stable")
            cells = (
                scaled[order]
                .set_axis(range(len(order)), axis=1)
                .round(2)
                .rename_axis(index="x")
                .reset_index()
            )
            maps.append(cells.melt("x", var_name="y").assign(**run, variable=name))
        rising = (trends["evidence"][trends["evidence"].abs() >= MONOTONIC] > 0).mean()
        monotonic = {
            f"monotonic_in_{name}": (trends[name].abs() >= MONOTONIC).mean()
            for name in ("evidence", "position")
        }
        samples.append(
            run | monotonic | {"rarer_sign": min(rising, 1 - rising), "constant_units": constant[-1]}
        )
    table = pd.concat(maps, ignore_index=True)
    table["panel"] = panel_names(run_labels(experiment, table, "checkpoint", "seed"), table["variable"])
    note = (
        f"Mean activity in {steps_note(analysis)}, scaled from 0 to 1 for each unit. Position is in cm and "
        f"luminance in grey levels. Grey bins have under {LEAST_SAMPLES} samples. "
        f"{sum(constant)} constant units are left out in all."
    )
    chart = Chart(
        kind="heatmaps", title=f"Tuning ({analysis.layer})", y_label="Units, by peak", note=note, columns=3
    )
    ranges = ranged(
        monotonic_in_evidence=SHARE,
        monotonic_in_position=SHARE,
        rarer_sign=(0, 0.5),
        constant_units=(0, np.inf),
    )
    return Findings(chart, table[["condition", "panel", "x", "y", "value"]], pd.DataFrame(samples), ranges)
