"""Units that are never active."""

import pandas as pd
from pydantic import Field

from neuro_repro.analyses.common.recorded import LayerAnalysis
from neuro_repro.analyses.common.study import Findings, Measure, Study
from neuro_repro.measures.geometry import silent_share
from neuro_repro.measures.statistics import SHARE


class SilentUnits(LayerAnalysis):
    """The share of a layer's units that are active nowhere in the task."""

    measures = ("silent",)

    threshold: float = Field(1e-4, gt=0)
    """A unit is silent if its positive activity, summed over the recording, is below this."""

    def findings(self, study: Study) -> Findings:
        samples = pd.DataFrame(
            run | {"silent": silent_share(recording.activity, self.threshold)}
            for run, recording in self.recordings(study)
        )
        y_label = f"Share of silent {self.layer_name(study)} units"
        return study.summarised(samples, "silent", Measure(SHARE), title="Silent units", y_label=y_label)
