"""Splitter cells (Wood et al. 2000)."""

from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from neuro_repro.analyses.common.recorded import LayerAnalysis
from neuro_repro.analyses.common.study import Findings, Study, ranged
from neuro_repro.measures.statistics import CORRELATION
from neuro_repro.measures.tuning import turn_similarity
from neuro_repro.recording.format import Recording
from neuro_repro.spec.base import Count
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.phase import Phase

STEM_CELLS = 5


class Splitting(LayerAnalysis):
    """The cosine between a layer's activity before left and right turns, along the T-maze's stem."""

    measures = ("end_minus_middle", "start_minus_middle")
    needs = ("stem", "turn")

    steps: Annotated[Count, Field(le=100_000)] = 500
    """The length of the run that is recorded."""
    least_return: float = 400.0
    """A seed that earns less in that run is left out, and counted."""

    def probe_file(self, phase: Phase) -> str | None:
        """Without memory, the whole run follows from the task's table. Other agents play."""
        return f"{self.layer_of(phase)}-walk{self.steps}.npz" if phase.agent.is_memoryless else None

    def probe(self, checkpoint: Checkpoint, path: Path) -> None:
        mdp, actor = checkpoint.phase.env.mdp(checkpoint.seed), checkpoint.actor()
        policy, states = actor.best_actions(mdp.images), [mdp.starts[0]]
        while len(states) < self.steps:
            states.append(mdp.successors[states[-1], policy[states[-1]]])
        activity = actor.respond(self.layer_of(checkpoint.phase), mdp.images[states], policy[states])
        variables = {name: values[states] for name, values in mdp.variables.items()}
        variables["reward"] = mdp.rewards[states, policy[states]]
        Recording(activity, np.zeros(self.steps, int), variables).save(path)

    def findings(self, study: Study) -> Findings:
        rows, profiles = [], []
        for run, recording in self.recordings(study):
            variables, earned = recording.variables, recording.variables["reward"].sum()
            cosines = turn_similarity(recording.activity, variables["stem"], variables["turn"], STEM_CELLS)
            if earned < self.least_return:
                cosines[:] = np.nan
            start, middle, end = cosines[[0, STEM_CELLS // 2, -1]]
            measures = {"end_minus_middle": end - middle, "start_minus_middle": start - middle}
            rows.append(run | measures | {"return": earned})
            profiles.append(pd.DataFrame(run | {"stem": np.arange(1, STEM_CELLS + 1), "cosine": cosines}))
        samples = pd.DataFrame(rows)
        counts = samples.groupby("condition", sort=False)["end_minus_middle"].count()
        counted = ", ".join(f"{name} {count}" for name, count in counts.items())
        note = f"Only runs with a return of {self.least_return:g} or more count: {counted}."
        axes = {"x_label": "Cell of the stem, from the start", "y_label": "Cosine of left and right trials"}
        looks = {"title": "Splitting along the stem", "note": note}
        chart, table = study.profile(pd.concat(profiles), "stem", "cosine", CORRELATION, **axes, **looks)
        return Findings(chart, table, samples, ranged(end_minus_middle=(-2, 2), start_minus_middle=(-2, 2)))
