"""The weight of early and late evidence on the choice (Pinto et al. 2018)."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from neuro_repro.analyses.common.accumulation import AccumulationAnalysis
from neuro_repro.analyses.common.recorded import Run
from neuro_repro.analyses.common.study import Findings, Study, ranged
from neuro_repro.measures.accumulation import evidence_weights
from neuro_repro.measures.statistics import UNBOUNDED
from neuro_repro.recording.format import Recording
from neuro_repro.spec.base import Count


class EvidenceWeights(AccumulationAnalysis):
    """The weight on the choice of a tower in each part of the track, by logistic regression."""

    measures = ("early_weight", "late_weight", "early_minus_late")
    needs = ("position", "evidence", "choice")

    segments: Annotated[Count, Field(ge=2, le=20)] = 5
    """The equal parts. `early_weight` is the first's, and `late_weight` the last's."""

    def of(self, recordings: Iterator[tuple[Run, Recording]], study: Study, whose: str) -> Findings:
        samples, curves = [], []
        for run, recording in recordings:
            position, evidence, choice = recording.variables.values()
            weights, errors = evidence_weights(recording.trial, position, evidence, choice, self.segments)
            values = weights[0], weights[-1], weights[0] - weights[-1], len(np.unique(recording.trial))
            samples.append(run | dict(zip([*self.measures, "trials"], values, strict=True)))
            curves.append(pd.DataFrame(run | {"segment": 1 + np.arange(self.segments), "weight": weights}))
        looks: dict[str, Any] = {"x_label": "Part of the track in which evidence arrives", "y_mark": 0}
        looks |= {
            "title": "The weight of evidence on the choice",
            "y_label": "Log odds for a unit of evidence",
        }
        chart, table = study.profile(pd.concat(curves), "segment", "weight", UNBOUNDED, **looks)
        if len(samples) == 1:
            table["low"], table["high"] = weights - 1.96 * errors, weights + 1.96 * errors
            chart.note = "One recording: each weight with its 95% Wald interval."
        return Findings(chart, table, pd.DataFrame(samples), ranged(trials=(0, np.inf)))
