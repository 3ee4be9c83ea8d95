"""The analyses modelled on the hippocampus: place fields, their shifts and peaks, and splitter cells."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neuro_repro.analysis.fields import (
    coherence,
    has_place_field,
    laps_ahead,
    peaks,
    skaggs_information,
    skew,
)
from neuro_repro.analysis.geometry import steps_between
from neuro_repro.analysis.statistics import CORRELATION, SHARE, Floats, shares
from neuro_repro.analysis.tuning import turn_similarity
from neuro_repro.figures.chart import Chart
from neuro_repro.recording.format import Recording
from neuro_repro.spec.dqn_analyses import FieldShift, PlaceFields, RewardPeaks, Splitting
from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.tracks import Ring
from neuro_repro.stages.analyse.findings import Findings, profile, ranged, run_labels
from neuro_repro.stages.analyse.recorded import before_and_after, recording_paths, recordings

STEM_CELLS, LAPS = 5, (-0.5, 0.5)
SHUFFLED = ", shuffled weights"


def _ranked(activity: Floats) -> tuple[Any, Floats]:
    information = skaggs_information(activity)
    return np.argsort(-information, kind="stable"), information


def _scaled(field: Floats) -> Floats:
    return np.maximum(field, 0) / (field.max() if field.max() > 0 else 1)


def place_fields(analysis: PlaceFields, experiment: Experiment, out: Path) -> Findings:
    samples, fields = [], []
    for run, recording in recordings(analysis, experiment, out):
        order, information = _ranked(recording.activity)
        cells = recording.variables["row"], recording.variables["column"]
        measures = {
            "information": information.mean(),
            "coherence": coherence(recording.activity, steps_between(*cells) == 1).mean(),
            "place_cells": has_place_field(recording.activity, *cells).mean(),
            "inactive": np.isnan(peaks(recording.activity)).mean(),
        }
        samples.append(run | measures)
        for unit in (
            order[: analysis.units_shown] if run["seed"] in experiment.seeds[: analysis.seeds_shown] else ()
        ):
            field = {
                "unit": unit,
                "information": information[unit],
                "activity": _scaled(recording.activity[:, unit]),
            }
            fields.append(pd.DataFrame(run | recording.variables | field))
    table = pd.concat(fields, ignore_index=True)
    table = table[table["condition"].isin(analysis.shown or experiment.conditions)]
    table["panel"] = run_labels(experiment, table, "checkpoint", "seed", "unit") + table["information"].map(
        "\n{:.2f} bits".format
    )
    seeds = f"seed {experiment.seeds[0]} of {experiment.spec.seeds}"
    if table["seed"].nunique() > 1:
        seeds = f"the first {table['seed'].nunique()} of {experiment.spec.seeds} seeds"
    note = f"The most informative units of {seeds}, each scaled to its peak."
    columns = analysis.units_shown if analysis.units_shown <= 10 else 6
    return Findings(
        Chart(kind="fields", title=f"Place fields ({analysis.layer})", note=note, columns=columns),
        table,
        pd.DataFrame(samples),
        ranged(information=(0, np.inf), coherence=CORRELATION, place_cells=SHARE, inactive=SHARE),
    )


def _round_the_ring(run: dict[str, Any], offsets: Floats, length: int) -> pd.DataFrame:
    """The share of units at each offset."""
    centres = (np.arange(length) - length // 2) / length
    return pd.DataFrame(
        run
        | {
            "laps": centres,
            "share": shares(offsets, np.append(centres, centres[-1] + 1 / length) - 0.5 / length),
        }
    )


def _pooled(offsets: list[tuple[str, Floats]], shown: Collection[str], reason: str) -> str:
    """From each run's condition and its units' offsets."""
    pooled = pd.concat(
        pd.Series(laps, [name] * len(laps)) for name, laps in offsets if not shown or name in shown
    )
    medians = ", ".join(
        f"{name} {value:.3f}" for name, value in pooled.groupby(level=0, sort=False).median().items()
    )
    left_out = f"{pooled.isna().sum()} of {len(pooled)} units are left out, {reason}."
    return f"Median of all runs' units: {medians}. {left_out}"


def field_shift(analysis: FieldShift, experiment: Experiment, out: Path) -> Findings:
    samples, histograms, examples, shifts = [], [], [], []
    for run, before, after in before_and_after(analysis, experiment, out):
        length = len(after.activity)
        laps = laps_ahead(peaks(after.activity), peaks(before.activity), length)
        shifts.append((run["condition"], laps))
        shift = pd.Series(laps)
        # Half a lap is as much backwards as forwards.
        samples.append(
            run
            | {
                "median_shift": shift.median(),
                "mean_shift": shift.replace(-0.5, 0).mean(),
                "skew_change": pd.Series(skew(after.activity) - skew(before.activity)).median(),
                "units_left_out": shift.isna().sum(),
            }
        )
        histograms.append(_round_the_ring(run, laps, length))
        order, _ = _ranked(after.activity * np.isfinite(laps))
        for unit in order[:2] if run["seed"] == experiment.seeds[0] else ():
            for series, recording in (("before", before), ("after", after)):
                field = {
                    "unit": unit,
                    "series": series,
                    "position": np.arange(length),
                    "mean": _scaled(recording.activity[:, unit]),
                }
                examples.append(pd.DataFrame(run | field | {"low": np.nan, "high": np.nan}))
    if analysis.show == "fields":
        table = pd.concat(examples, ignore_index=True)
        table["panel"] = run_labels(experiment, table, "unit")
        note = f"Seed {experiment.seeds[0]}'s two most informative units that are active at both times. "
        note += "The agent runs rightwards."
        chart = Chart(
            kind="lines",
            title="Fields on the ring",
            x="position",
            x_label="Cell",
            y_label="Activity over its peak",
            note=note,
            columns=2,
        )
    else:
        chart, table = profile(
            experiment,
            pd.concat(histograms),
            "laps",
            "share",
            SHARE,
            title="Shift of the fields' peaks",
            x_label="Shift (laps; forwards is positive)",
            y_label="Share of units",
            x_mark=0,
            note=_pooled(shifts, analysis.shown, "being inactive at one of the two times"),
        )
    ranges = ranged(median_shift=LAPS, mean_shift=LAPS, units_left_out=(0, np.inf))
    return Findings(chart, table, pd.DataFrame(samples), ranges)


def _from_reward(recording: Recording) -> pd.Series:
    """Each unit's peak, in laps after the reward."""
    reward = int(recording.variables["goal"].argmax())
    return pd.Series(laps_ahead(peaks(recording.activity), reward, len(recording.activity)))


def reward_peaks(analysis: RewardPeaks, experiment: Experiment, out: Path) -> Findings:
    samples, histograms, offsets = [], [], []
    for run, phase, paths in recording_paths(analysis, experiment, out):
        offset, *control = (_from_reward(Recording.load(path)) for path in paths)
        measures = {"distance": offset.abs().mean(), "median_offset": offset.median()}
        drawn = {run["condition"]: offset}
        for shuffled in control:
            measures["distance_minus_shuffled"] = measures["distance"] - shuffled.abs().mean()
            drawn[run["condition"] + SHUFFLED] = shuffled
        samples.append(run | measures | {"units_left_out": offset.isna().sum()})
        if run["condition"] in (analysis.shown or experiment.conditions):
            length = phase.env_as(Ring).states
            offsets += [(name, laps.to_numpy()) for name, laps in drawn.items()]
            histograms += [
                _round_the_ring(run | {"condition": name}, laps.to_numpy(), length).eval(
                    f"density = share * {length}"
                )
                for name, laps in drawn.items()
            ]
    chart, table = profile(
        experiment,
        pd.concat(histograms),
        "laps",
        "density",
        (0, np.inf),
        title="Peaks around the reward",
        x_label="Peak, in laps after the reward",
        y_label="Share of units, over chance",
        x_mark=0,
        y_mark=1,
        note=_pooled(offsets, (), "being inactive"),
    )
    table["condition"] = table["condition"].str.removesuffix(SHUFFLED)
    ranges = ranged(
        distance=(0, 0.5), median_offset=LAPS, distance_minus_shuffled=LAPS, units_left_out=(0, np.inf)
    )
    return Findings(chart, table, pd.DataFrame(samples), ranges)


def splitting(analysis: Splitting, experiment: Experiment, out: Path) -> Findings:
    samples, profiles = [], []
    for run, recording in recordings(analysis, experiment, out):
        variables = recording.variables
        cosines = turn_similarity(recording.activity, variables["stem"], variables["turn"], STEM_CELLS)
        if variables["reward"].sum() < analysis.least_return:
            cosines[:] = np.nan
        start, middle, end = cosines[[0, STEM_CELLS // 2, -1]]
        samples.append(
            run
            | {
                "end_minus_middle": end - middle,
                "start_minus_middle": start - middle,
                "return": variables["reward"].sum(),
            }
        )
        profiles.append(pd.DataFrame(run | {"stem": np.arange(1, STEM_CELLS + 1), "cosine": cosines}))
    table = pd.DataFrame(samples)
    counted = ", ".join(
        f"{name} {n}"
        for name, n in table.groupby("condition", sort=False)["end_minus_middle"].count().items()
    )
    chart, drawn = profile(
        experiment,
        pd.concat(profiles),
        "stem",
        "cosine",
        CORRELATION,
        title="Splitting along the stem",
        x_label="Cell of the stem, from the start",
        y_label="Cosine of left and right trials",
        note=f"Only runs with a return of {analysis.least_return:g} or more count: {counted}.",
    )
    return Findings(chart, drawn, table, ranged(end_minus_middle=(-2, 2), start_minus_middle=(-2, 2)))
