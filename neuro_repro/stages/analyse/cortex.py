"""The analyses modelled on visual cortex: swapped preferences, and selectivity for gratings."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind

from neuro_repro.analysis.statistics import SHARE, UNBOUNDED, Floats, shares
from neuro_repro.analysis.tuning import selectivity_index
from neuro_repro.figures.chart import Chart
from neuro_repro.recording.format import Recording
from neuro_repro.spec.dqn_analyses import PreferenceSwap, Selectivity
from neuro_repro.spec.experiment import Experiment
from neuro_repro.stages.analyse.findings import (
    Findings,
    Measure,
    averaged,
    profile,
    ranged,
    run_labels,
    seeds_note,
)
from neuro_repro.stages.analyse.recorded import before_and_after, recordings

FRAMES_COMPARED = 3
SELECTIVE = 1
EDGES = np.linspace(-3.1, 3.1, 32)


def preference_swap(analysis: PreferenceSwap, experiment: Experiment, out: Path) -> Findings:
    samples, changes, examples = [], [], []
    for run, recording in recordings(analysis, experiment, out):
        before, after = recording.activity.reshape(2, 2, 3)
        change = (after[0] - after[1]) - (before[0] - before[1])
        measures = {"swap_minus_far": change[2] - change[0], "change_at_swap": change[2]}
        measures["preferred_change"], measures["other_change"] = (after - before)[:, 2]
        samples.append(run | measures)
        changes.append(pd.DataFrame(run | {"position": [1, 2, 3], "change": change}))
        if run["seed"] in experiment.seeds[: analysis.seeds_shown] and run["condition"] in (
            analysis.shown or experiment.conditions
        ):
            variables = recording.variables
            series = np.where(variables["preferred"], "preferred", "other") + np.where(
                variables["exposed"], ", after", ", before"
            )
            examples.append(
                pd.DataFrame(
                    run
                    | variables
                    | {"series": series, "mean": recording.activity[:, 0], "low": np.nan, "high": np.nan}
                )
            )
    x_label = "Position in the sequence (3 is swapped)"
    rule = "Each seed gives its unit with the greatest contrast."
    if analysis.show == "responses":
        table = pd.concat(examples, ignore_index=True)
        table["panel"] = run_labels(experiment, table, "checkpoint", "seed")
        chart = Chart(
            kind="lines",
            title="Responses around the swap",
            x="position",
            x_label=x_label,
            y_label="Response over its maximum",
            note=rule,
            columns=3,
        )
    else:
        if missing := sum(np.isnan(sample["change_at_swap"]) for sample in samples):
            rule += f" {missing} of {len(samples)} runs have none with active cells and others far from them."
        chart, table = profile(
            experiment,
            pd.concat(changes),
            "position",
            "change",
            UNBOUNDED,
            title="Preference after the swap",
            x_label=x_label,
            y_label="Change in preferred minus other",
            y_mark=0,
            note=rule,
        )
    return Findings(chart, table, pd.DataFrame(samples))


def _indices(recording: Recording) -> Floats:
    vertical = recording.variables["vertical"]
    grating = recording.variables["grating"]
    activity = recording.activity
    first, second = (activity[grating & (vertical == side)][:FRAMES_COMPARED] for side in (True, False))
    # The approach is the same before both gratings, and counts once.
    approach = vertical & ~grating & ~recording.variables.get("ended", np.zeros_like(grating))
    return selectivity_index(first, second, activity[grating | approach])


def selectivity(analysis: Selectivity, experiment: Experiment, out: Path) -> Findings:
    samples, rows, pooled = [], [], []
    for run, *pair in before_and_after(analysis, experiment, out):
        indices = np.array([_indices(recording) for recording in pair])
        selective = {
            name: np.heaviside(sign * indices - SELECTIVE, 0).mean(1)
            for name, sign in (("vertical", 1), ("angled", -1))
        }
        vertical, angled = (share[1] - share[0] for share in selective.values())
        gains = {
            "vertical_gain": vertical,
            "angled_gain": angled,
            "vertical_minus_angled_gain": vertical - angled,
        }
        samples.append(run | {"shift": indices[1].mean() - indices[0].mean(), **gains})
        if run["condition"] in (analysis.shown or experiment.conditions):
            pooled.append(indices)
        for time, when in enumerate(("before", "after")):
            if analysis.show == "shares":
                rows += [
                    run | {"series": f"{name}, {when}", "index": 0, "share": share[time]}
                    for name, share in selective.items()
                ]
            else:
                bins = zip((EDGES[1:] + EDGES[:-1]) / 2, shares(indices[time], EDGES), strict=True)
                rows += [
                    run | {"series": when, "index": round(centre, 9), "share": share}
                    for centre, share in bins
                ]
    is_curve, keys = analysis.show != "shares", ("series", "index")
    table = averaged(
        experiment,
        pd.DataFrame(rows),
        "share",
        Measure(SHARE),
        *keys,
        each_seed=not is_curve,
        is_curve=is_curve,
    )
    table["panel"] = run_labels(experiment, table)
    if analysis.show == "shares":
        table = table.sort_values("series", key=lambda names: names.str.startswith("angled"), kind="stable")
        chart = Chart(
            kind="dots",
            title="Selective units",
            y_label=f"Share of units with selectivity beyond {SELECTIVE}",
            note=seeds_note(experiment, table),
            columns=3,
        )
    else:
        welch = ttest_ind(*np.hstack(pooled), equal_var=False, nan_policy="omit")
        note = f"{seeds_note(experiment, table, is_curve=True)} With all units pooled, as in the paper, "
        note += f"Welch's t of before against after is {welch.statistic:.2f}."
        chart = Chart(
            kind="lines",
            title="Selectivity",
            x="index",
            x_label="Selectivity (vertical is positive)",
            y_label="Share of units",
            x_mark=0,
            note=note,
            columns=3,
        )
    ranges = ranged(vertical_gain=(-1, 1), angled_gain=(-1, 1), vertical_minus_angled_gain=(-2, 2))
    return Findings(chart, table, pd.DataFrame(samples), ranges)
