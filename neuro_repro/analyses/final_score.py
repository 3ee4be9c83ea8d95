"""Scores at the end of a phase."""

import pandas as pd

from neuro_repro.analyses.common.curves import LOOKS, WINDOW, CurveAnalysis, or_all, row_ranges
from neuro_repro.analyses.common.study import Findings, Measure, Study
from neuro_repro.measures.learning import mean_score
from neuro_repro.spec.base import Count


class FinalScore(CurveAnalysis):
    """The score at the end of a phase, against the swept setting if there is one."""

    measures = ("score",)

    window: Count | None = None
    """How many of the last scores are averaged; 5 by default, or all of a phase without learning."""

    def findings(self, study: Study) -> Findings:
        curves = self.curves(study)
        finals = [
            own.seeds.assign(score=mean_score(own.values[:, -own.window(self.window) :])) for own in curves
        ]
        words = f"the final {self.of} (last {self.window or WINDOW}{or_all(curves, self.window)})"
        measure = Measure(row_ranges(curves), words)
        samples = pd.concat(finals, ignore_index=True)
        return study.summarised(samples, "score", measure, title=f"Final {self.of}", **LOOKS[self.of])
