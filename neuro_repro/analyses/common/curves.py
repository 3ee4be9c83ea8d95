"""Each run's score, reward or length through a phase, and the one definition of each measure of them."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from neuro_repro.analyses.common.study import Measure, Study
from neuro_repro.measures.learning import mean_score, time_to_criterion
from neuro_repro.measures.statistics import SHARE, Floats, Range
from neuro_repro.spec.analysis import Analysis
from neuro_repro.spec.base import Count, Mistake
from neuro_repro.tables import inert

WINDOW = 5
LOOKS: dict[str, dict[str, Any]] = {
    "score": {"y_label": "Score (1 is the best possible)", "y_range": (0, 1)},
    "reward": {"y_label": "Reward in an episode"},
    "length": {"y_label": "Steps in an episode"},
}


@dataclass(frozen=True)
class Curves:
    """Of one condition, sweep point and phase."""

    labels: dict[str, str]
    seeds: pd.DataFrame  # the labels, with each seed and the last checkpoint
    times: Floats
    values: Floats  # [seeds, times]
    within: Range
    learns: bool

    def window(self, asked: int | None) -> int:
        return asked or (WINDOW if self.learns else len(self.times))


def row_ranges(curves: list[Curves]) -> pd.Series:
    return pd.Series([own.within for own in curves for _ in own.values])


def or_all(curves: list[Curves], window: int | None) -> str:
    return "" if window or all(own.learns for own in curves) else ", or all without learning"


class CurveAnalysis(Analysis):
    of: Literal["score", "reward", "length"] = "score"
    """What is followed through training: the score, or the mean return or steps of the episodes behind it."""

    def curves(self, study: Study) -> list[Curves]:
        keys = ["condition", *study.swept, "phase"]
        if ("log", self.of) not in study.computed:
            # Unlike scores.csv, the log also has the updates in which no trial ended.
            study.computed["log", self.of] = pd.read_csv(
                study.out / "log.csv",
                usecols=[*keys, "seed", "episode", "step", self.of],
                dtype=dict.fromkeys(keys, str),
                keep_default_na=False,
                na_values={self.of: [""]},
            ).groupby(keys)
        curves = []
        for variant in study.experiment.variants:
            for phase in self.phases_of(variant.phases):
                labels = variant.labels(phase)
                log = study.computed["log", self.of].get_group(tuple(map(inert, labels.values())))
                values = log.pivot(index="seed", columns=phase.unit.removesuffix("s"), values=self.of)
                seeds = pd.DataFrame({**labels, "seed": values.index, "checkpoint": phase.checkpoints[-1]})
                task, times = phase.env, values.columns.to_numpy()
                ranges = {"score": SHARE, "reward": task.return_range, "length": (1, task.time_limit)}
                within = ranges[self.of]
                curves.append(Curves(labels, seeds, times, values.to_numpy(float), within, phase.learn))
        return curves


class CriterionAnalysis(CurveAnalysis):
    window: Count | None = None
    """How many scores `jump_start`, `final` and each window of `time_to_criterion` average; 5 by default, or
    all of a phase without learning.
    A learning curve is drawn with this moving average too, by default of a 24th of the phase."""
    criterion: float | None = None
    """The mean of a window that counts as learned: at least this, or for `length` at most. For the score the
    default is 0.9. For the others there is none, and so no time to criterion."""

    @model_validator(mode="after")
    def _is_a_score(self) -> Self:
        if self.of == "score" and not 0 <= (self.criterion or 0) <= 1:
            raise Mistake("a score lies from 0 to 1; choose a criterion there", "criterion")
        return self

    @property
    def threshold(self) -> float | None:
        return 0.9 if self.criterion is None and self.of == "score" else self.criterion

    def lacking(self) -> dict[str, str]:
        return {"time_to_criterion": "a `criterion`"} if self.threshold is None else {}

    def measured(
        self, study: Study, curves: list[Curves], apart: list[str]
    ) -> tuple[pd.DataFrame, dict[str, Measure]]:
        """All but `final` are over the time that a phase's runs share, for each value of the keys `apart`."""
        window, criterion, sign = self.window or WINDOW, self.threshold, -1 if self.of == "length" else 1
        ends = pd.DataFrame(own.labels | {"end": own.times[-1]} for own in curves)
        common = ends.groupby([*apart, "phase"])["end"].transform("min")
        frames, time_ranges = [], []
        for end, own in zip(common, curves, strict=True):
            shared = max(1, (own.times <= end).sum())
            times, values = own.times[:shared], own.values[:, :shared]
            frame = own.seeds.assign(
                jump_start=mean_score(values[:, : own.window(self.window)]),
                area=mean_score(values),
                final=mean_score(own.values[:, -own.window(self.window) :]),
            )
            if criterion is not None:
                time, reached = time_to_criterion(sign * values, times, window, sign * criterion)
                # Where conditions log at other times, all are still censored at the same one.
                time = np.where(reached > 0, np.minimum(time, end), end)
                frame = frame.assign(time_to_criterion=time, reached_criterion=reached)
                if not own.learns:
                    frame = frame.assign(time_to_criterion=np.nan, reached_criterion=np.nan)
                time_ranges += [(min(end, times[:window][-1]), end)] * len(frame)
            frames.append(frame)
        within, of, whole = row_ranges(curves), self.of, or_all(curves, self.window)
        cut = "" if common.equals(ends["end"]) else " within the shortest run's length"
        measures = {
            "jump_start": Measure(within, f"the jump-start (first {window} {of}s{whole})"),
            "area": Measure(within, f"the mean {of}{cut}"),
            "final": Measure(within, f"the final {of} (last {window}{whole})"),
        }
        if criterion is not None:
            unit = " or ".join(dict.fromkeys(study.units[own.labels["phase"]] for own in curves))
            words = f"the time to a {of} of {criterion:g} ({unit}, window {window}){cut}"
            measures |= {
                "time_to_criterion": Measure(pd.Series(time_ranges), words, observed="reached_criterion"),
                "reached_criterion": Measure(SHARE),
            }
        return pd.concat(frames, ignore_index=True), measures

    def remeasurer(self, study: Study, curves: list[Curves]) -> Any:
        """See `Findings.remeasure`. None if all runs of a phase have the same length."""
        ends = {(own.labels["phase"], own.times[-1]) for own in curves}
        if len(ends) == len(dict(ends)):
            return None
        by_labels = {tuple(own.labels.values()): own for own in curves}

        def remeasure(rows: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Measure]]:
            labels = rows[list(curves[0].labels)].drop_duplicates().itertuples(index=False, name=None)
            return self.measured(study, [by_labels[key] for key in labels], apart=[])

        return remeasure
