"""What the analyses after Nieh et al. share. They take any recording, so an animal gets the same ones."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from neuro_repro.analyses.common.recorded import LayerAnalysis, Run
from neuro_repro.analyses.common.study import Findings, Study
from neuro_repro.errors import InputError
from neuro_repro.recording.format import Recording
from neuro_repro.spec.base import Count
from neuro_repro.spec.phase import Phase


class AccumulationAnalysis(LayerAnalysis):
    steps: Annotated[Count, Field(ge=2000, le=500_000)] = 50_000
    """How many steps of play are recorded. Those in the arms, and the unfinished last trial, are left out."""

    @abstractmethod
    def of(self, recordings: Iterator[tuple[Run, Recording]], study: Study, whose: str) -> Findings:
        """The recordings are `tidied`."""

    def findings(self, study: Study) -> Findings:
        def on_the_stem(phase: Phase, path: Path) -> Recording:
            recording = Recording.load(path)
            kept = recording.trial < recording.trial[-1]
            if phase.env.turns:
                kept &= ~recording.variables["in_arms"] & (
                    (recording.variables["choice"] != 0) | ("choice" not in self.needs)
                )
            return self.tidied(recording.where(kept))

        recordings = ((run, on_the_stem(phase, path)) for run, phase, _, (path,) in self.sources(study))
        return self.of(recordings, study, self.layer_name(study))

    def tidied(self, recording: Recording) -> Recording:
        """Trials count from 0, and `choice` is true for the higher code. If -1 occurs, 0 means none."""
        variables = {name: recording.variables[name] * 1.0 for name in self.needs}
        kept = np.isfinite(sum(variables.values(), recording.activity.sum(1)))
        if "choice" in variables:
            choice = variables["choice"]
            kept &= (choice != 0) | ~(choice[kept] < 0).any()
            if len(codes := np.unique(choice[kept])) > 2:
                raise InputError(
                    f"`choice` must hold two codes, and has {len(codes)}. Leave other trials out."
                )
            variables["choice"] = choice > codes.min(initial=np.inf)
        recording = Recording(recording.activity, recording.trial, variables).where(kept)
        if not kept.any():  # An agent that never chooses has undefined measures.
            return Recording(
                np.zeros((2, recording.activity.shape[1]), np.float32),
                np.arange(2),
                {n: np.zeros(2, x.dtype) for n, x in variables.items()},
            )
        return replace(recording, trial=pd.factorize(recording.trial)[0])
