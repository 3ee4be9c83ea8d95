"""Psychometric curves."""

from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from neuro_repro.analyses.common.recorded import RecordedAnalysis
from neuro_repro.analyses.common.study import Findings, Study, ranged
from neuro_repro.figures.chart import Chart
from neuro_repro.measures.statistics import SHARE
from neuro_repro.recording.controls import untrained_twin
from neuro_repro.recording.format import Recording
from neuro_repro.recording.record import evaluate
from neuro_repro.spec.base import Count
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.phase import Phase

NEEDS = ("left_towers", "right_towers", "choice", "success")


class Behaviour(RecordedAnalysis):
    """Choices in fresh trials, against the numbers of towers."""

    measures = (
        "accuracy",
        "reward",
        "easy_accuracy",
        "errors_near_zero",
        "count_effect",
        "slope_t",
        "timeouts",
    )

    untrained: bool = False
    """Whether to analyse the agent's twin, with the weights that it had before any training."""
    trials: Annotated[Count, Field(le=100_000)] = 1000
    """How many are played."""
    show: Literal["psychometric", "confusion"] = "psychometric"
    """Right turns by the difference in towers, or by both counts."""

    def check(self, phase: Phase) -> None:
        self.check_offers(phase, NEEDS, phase.env.outcomes)
        super().check(phase)

    def probe_file(self, phase: Phase) -> str:
        return f"trials{self.trials}{self.untrained * '-untrained'}.npz"

    def probe(self, checkpoint: Checkpoint, path: Path) -> None:
        """A recording of no units, with one sample for each trial."""
        agent = untrained_twin(checkpoint) if self.untrained else checkpoint
        rows = evaluate(agent, range(self.trials), agent.seed)
        variables = {key: np.array([row[key] for row in rows]) for key in rows[0]}
        Recording(np.empty((len(rows), 0), np.float32), variables.pop("episode"), variables).save(path)

    def findings(self, study: Study) -> Findings:
        from neuro_repro.measures.choices import choice_measures  # scikit-learn would slow `check`.

        samples, frames, returns = [], [], list[float]()
        for run, phase, _, (path,) in self.sources(study):
            variables = Recording.load(path).variables
            left, right, choice, success = (variables[name] for name in NEEDS)
            measures = choice_measures(left, right, choice, success)
            samples.append(run | measures | {"reward": variables["reward"].mean()})
            turns = pd.DataFrame(run | {"x": right, "y": left, "evidence": right - left, "value": choice > 0})
            frames.append(turns[choice != 0])
            returns += phase.env.return_range
        trials = pd.concat(frames, ignore_index=True)
        timeouts = len(samples) * self.trials - len(trials)
        where = phase.env.test_renderer and f" in {phase.env.test_renderer}"
        note = f"{self.trials:,} fresh trials each{where}; time-outs left out: {timeouts}."
        if trials.empty:  # An agent that never chooses has an empty figure.
            trials = pd.DataFrame([run | {"x": 0, "y": 0, "evidence": 0, "value": np.nan}])
        if self.show == "confusion":
            pooled = [key for key in run if key != "seed"]
            table = trials.groupby([*pooled, "x", "y"], sort=False)["value"].mean().reset_index()
            table["panel"] = study.run_labels(table, "checkpoint")
            note = f"Share of right turns, over all {len(study.seeds)} seeds; grey did not occur. {note}"
            axes: dict[str, Any] = {"x_label": "Right towers", "y_label": "Left towers"}
            chart = Chart(kind="heatmaps", title="Choices by both counts", note=note, columns=3, **axes)
        else:
            curves = trials.groupby([*run, "evidence"])["value"].mean().reset_index()
            axes = {"x_label": "Right minus left towers", "y_label": "Share of right turns"}
            axes |= {"title": "Psychometric curve", "x_mark": 0, "y_mark": 0.5, "y_range": (0, 1)}
            chart, table = study.profile(
                curves, "evidence", "value", SHARE, each_seed=True, note=note, **axes
            )
            table = table.sort_values("evidence", kind="stable")
        rates = dict.fromkeys(("accuracy", "easy_accuracy", "errors_near_zero", "timeouts"), SHARE)
        sizes = dict.fromkeys(("errors", "count_effect", "slope_t"), (0, np.inf))
        ranges = ranged(**rates, **sizes, reward=(min(returns), max(returns)))
        return Findings(chart, table, pd.DataFrame(samples), ranges)
