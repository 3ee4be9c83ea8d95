"""The short way to write an analysis: numbers from one recording."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd

from neuro_repro.analyses.common.recorded import LayerAnalysis
from neuro_repro.analyses.common.study import Findings, Measure, Study, ranged
from neuro_repro.errors import InputError
from neuro_repro.measures.statistics import Range
from neuro_repro.recording.format import Recording
from neuro_repro.spec.base import Mistake
from neuro_repro.spec.phase import Phase


class Analysis(LayerAnalysis):
    ranges: ClassVar[Mapping[str, Range]] = {}  # Intervals stay inside these.

    @abstractmethod
    def measure(self, recording: Recording) -> Mapping[str, float]:
        """A number for each of `measures`, from one agent's recording."""

    def check(self, phase: Phase) -> None:
        names = self.measures
        if isinstance(names, str) or not names or not all(str(name).isidentifier() for name in names):
            raise Mistake(
                f"{type(self).__name__} must name what it measures, as in measures = ('sparseness',)"
            )
        if taken := {"condition", "phase", "seed", "checkpoint"} & set(names):
            raise Mistake(f"`{min(taken)}` is a column of every table; rename that measure")
        super().check(phase)

    def findings(self, study: Study) -> Findings:
        """Draws the first measure. All are in the tables."""
        samples = pd.DataFrame(run | self._checked(recording) for run, recording in self.recordings(study))
        first, measures = self.measures[0], ranged(**self.ranges)
        title, y_label = (name.replace("_", " ").capitalize() for name in (self.kind, first))
        found = study.summarised(samples, first, measures.get(first, Measure()), title=title, y_label=y_label)
        return replace(found, measures=measures)

    def _checked(self, recording: Recording) -> dict[str, float]:
        with self.blamed():
            values = {name: float(value) for name, value in self.measure(recording).items()}
        if values.keys() != set(self.measures):
            raise InputError(
                f"`{self.kind}` measured {', '.join(map(str, values)) or 'nothing'}, "
                f"but its `measures` are {', '.join(self.measures)}. Make them agree."
            )
        for name, (low, high) in self.ranges.items():
            if values.get(name, low) < low or values.get(name, high) > high:
                raise InputError(
                    f"`{self.kind}`: `{name}` is {values[name]}, outside its `ranges`. Widen that."
                )
        return {name: values[name] if np.isfinite(values[name]) else np.nan for name in self.measures}
