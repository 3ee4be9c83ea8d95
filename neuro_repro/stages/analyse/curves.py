"""Each run's score, reward or length through a phase, and the one definition of each measure of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from neuro_repro.analysis.learning import mean_score, time_to_criterion
from neuro_repro.analysis.statistics import SHARE, Floats, Range
from neuro_repro.spec.analyses import CriterionAnalysis, CurveAnalysis
from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.phase import Phase
from neuro_repro.stages.analyse.findings import COMPUTED, Measure, identity


@dataclass(frozen=True)
class Curves:
    """Of one condition, sweep point and phase."""

    labels: dict[str, str]
    seeds: pd.DataFrame  # the labels, with each seed and the last checkpoint
    times: Floats
    values: Floats  # [seeds, times]
    within: Range


def time_axis(experiment: Experiment) -> str:
    return experiment.unit.removesuffix("s")


def read_curves(analysis: CurveAnalysis, experiment: Experiment, out: Path) -> list[Curves]:
    keys, axis = ["condition", *experiment.spec.swept, "phase"], time_axis(experiment)
    if ("log", analysis.of) not in COMPUTED:
        # Unlike scores.csv, the log also has the updates in which no trial ended.
        COMPUTED["log", analysis.of] = pd.read_csv(
            out / "log.csv",
            usecols=[*keys, "seed", axis, analysis.of],
            dtype=dict.fromkeys(keys, str),
            keep_default_na=False,
            na_values={analysis.of: [""]},
        ).groupby(keys)
    curves = []
    for variant in experiment.variants:
        for phase in analysis.phases_of(variant.phases):
            labels = identity(variant, phase)
            log = COMPUTED["log", analysis.of].get_group(tuple(labels.values()))
            values = log.pivot(index="seed", columns=axis, values=analysis.of)
            seeds = pd.DataFrame({**labels, "seed": values.index, "checkpoint": phase.checkpoints[-1]})
            curves.append(
                Curves(
                    labels, seeds, values.columns.to_numpy(), values.to_numpy(float), _range(analysis, phase)
                )
            )
    return curves


def _range(analysis: CurveAnalysis, phase: Phase) -> Range:
    return {"score": SHARE, "reward": phase.env.return_range, "length": (1, phase.env.time_limit)}[
        analysis.of
    ]


def row_ranges(curves: list[Curves]) -> pd.Series:
    return pd.Series([own.within for own in curves for _ in own.values])


def remeasurer(analysis: CriterionAnalysis, experiment: Experiment, curves: list[Curves]) -> Any:
    """See `Findings.remeasure`. None if all runs of a phase have the same length."""
    if len({(own.labels["phase"], own.times[-1]) for own in curves}) == len(
        {own.labels["phase"] for own in curves}
    ):
        return None
    by_labels = {tuple(own.labels.values()): own for own in curves}

    def remeasure(rows: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Measure]]:
        labels = rows[list(curves[0].labels)].drop_duplicates().itertuples(index=False, name=None)
        return curve_measures(analysis, experiment, [by_labels[key] for key in labels], apart=[])

    return remeasure


def curve_measures(
    analysis: CriterionAnalysis, experiment: Experiment, curves: list[Curves], apart: list[str]
) -> tuple[pd.DataFrame, dict[str, Measure]]:
    """All but `final` are over the time that a phase's runs share, for each value of the keys `apart`."""
    window, criterion, sign = (
        analysis.measured_window,
        analysis.threshold,
        -1 if analysis.of == "length" else 1,
    )
    ends = pd.DataFrame(own.labels | {"end": own.times[-1]} for own in curves)
    common = ends.groupby([*apart, "phase"])["end"].transform("min")
    frames, time_ranges = [], []
    for end, own in zip(common, curves, strict=True):
        shared = max(1, (own.times <= end).sum())
        times, values = own.times[:shared], own.values[:, :shared]
        frame = own.seeds.assign(
            jump_start=mean_score(values[:, :window]),
            area=mean_score(values),
            final=mean_score(own.values[:, -window:]),
        )
        if criterion is not None:
            time, reached = time_to_criterion(sign * values, times, window, sign * criterion)
            # Where conditions log at other times, all are still censored at the same one.
            frame = frame.assign(time_to_criterion=time, reached_criterion=reached)
            frame["time_to_criterion"] = frame["time_to_criterion"].where(reached > 0, end).clip(upper=end)
            time_ranges += [(min(end, times[:window][-1]), end)] * len(frame)
        frames.append(frame)
    within, of = row_ranges(curves), analysis.of
    cut = "" if common.equals(ends["end"]) else " within the shortest run's length"
    measures = {
        "jump_start": Measure(within, f"the jump-start (first {window} {of}s)"),
        "area": Measure(within, f"the mean {of}{cut}"),
        "final": Measure(within, f"the final {of} (last {window})"),
    }
    if criterion is not None:
        words = f"the time to a {of} of {criterion:g} ({experiment.unit}, window {window}){cut}"
        measures |= {
            "time_to_criterion": Measure(pd.Series(time_ranges), words, observed="reached_criterion"),
            "reached_criterion": Measure(SHARE),
        }
    return pd.concat(frames, ignore_index=True), measures
