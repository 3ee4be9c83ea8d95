"""Learning curves."""

import pandas as pd

from neuro_repro.analyses.common.curves import LOOKS, CriterionAnalysis
from neuro_repro.analyses.common.study import Findings, Study, seed_columns
from neuro_repro.figures.chart import Chart
from neuro_repro.measures.learning import smoothed
from neuro_repro.measures.statistics import mean_band


class LearningCurve(CriterionAnalysis):
    """The score through training."""

    measures = ("area", "final", "time_to_criterion")

    each_seed: bool = False
    """Whether to draw each seed's curve in place of the interval's band."""

    def findings(self, study: Study) -> Findings:
        curves, lines, windows = self.curves(study), [], []
        axis = study.time_axis(own.labels["phase"] for own in curves)
        for own in curves:
            windows.append(self.window or len(own.times) // 48 * 2 + 1)
            averages = smoothed(own.values, windows[-1])
            each = seed_columns(own.seeds["seed"], averages) if self.each_seed else {}
            band = mean_band(averages, own.within)
            lines.append(pd.DataFrame({**own.labels, axis: own.times, **band, **each}))
        table, columns = study.arranged(pd.concat(lines, ignore_index=True))
        if axis == "time":
            table["x_label"] = table["phase"].map(lambda phase: study.time_axis([phase]).capitalize())
        note = study.seeds_note(table, axis, is_curve=True)
        if max(windows) > 1:
            span = " to ".join(map(str, sorted({min(windows), max(windows)})))
            note += f" Moving average of {span} {self.of}s."
        looks = {"x": axis, "x_label": axis.capitalize(), "note": note, "columns": columns, **LOOKS[self.of]}
        samples, measures = self.measured(study, curves, study.swept)
        chart = Chart(kind="lines", title="Learning curves", **looks)
        samples = samples.drop(columns="jump_start")
        return Findings(chart, table, samples, measures, self.remeasurer(study, curves))
