"""How alike a layer's responses to different states are."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from neuro_repro.analyses.common.recorded import LayerAnalysis, by_place
from neuro_repro.analyses.common.study import Findings, Measure, Study
from neuro_repro.measures.geometry import mean_cosine
from neuro_repro.measures.statistics import CORRELATION, Floats
from neuro_repro.recording.format import Recording
from neuro_repro.spec.phase import Phase


class Similarity(LayerAnalysis):
    """The mean cosine between a layer's responses to two states, over all pairs."""

    measures = ("cosine",)

    cells: Literal["all", "corners"] = "all"
    """All states but the goals, or in a maze the cells nearest to the four corners."""

    def needed(self, phase: Phase) -> Sequence[str]:
        return ("row", "column") if self.cells == "corners" else ()

    def _compared(self, recording: Recording) -> Floats:
        if self.cells == "all":
            unseen = recording.variables.get("goal", recording.variables.get("ended"))
            return recording.activity if unseen is None else recording.activity[unseen != 1]
        places, _ = by_place(recording)
        row, column = places.variables["row"], places.variables["column"]
        corners = [np.argmax(down * row + right * column) for down in (-1, 1) for right in (-1, 1)]
        return places.activity[np.unique(corners)]

    def findings(self, study: Study) -> Findings:
        samples = pd.DataFrame(
            run | {"cosine": mean_cosine(self._compared(recording))}
            for run, recording in self.recordings(study)
        )
        pair = "states" if self.cells == "all" else "corners"
        y_label = f"Mean cosine of two {pair} ({self.layer_name(study)})"
        looks = {"title": "Similarity of states", "y_label": y_label}
        return study.summarised(samples, "cosine", Measure(CORRELATION), **looks)
