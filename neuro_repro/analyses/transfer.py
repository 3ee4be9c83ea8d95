"""Measures of transfer (Taylor & Stone 2009)."""

import pandas as pd

from neuro_repro.analyses.common.curves import CriterionAnalysis
from neuro_repro.analyses.common.study import Findings, Study, panel_names
from neuro_repro.figures.chart import Chart
from neuro_repro.spec.base import Name
from neuro_repro.spec.phase import History, Phase


class Transfer(CriterionAnalysis):
    """Jump-start, area under the curve and time to criterion, each condition against a baseline."""

    measures = ("jump_start", "area", "time_to_criterion")
    answers_first = True

    baseline: Name | None = None
    """The condition that the others are compared with. The default is the first."""

    @property
    def baseline_condition(self) -> str | None:
        return self.baseline

    def phases_of(self, history: History) -> list[Phase]:
        """By default every phase after the first that learns."""
        later = tuple(phase for phase in history[1:] if phase.learn) or history[1:] or history
        return super().phases_of(history if self.phase else later)

    def findings(self, study: Study) -> Findings:
        curves = self.curves(study)
        samples, measures = self.measured(study, curves, study.swept)
        drawn = [name for name in self.measures if name in measures]
        means = [study.averaged(samples, name, measures[name]).assign(measure=name) for name in drawn]
        table, _ = study.arranged(pd.concat(means, ignore_index=True))
        table = table.iloc[table.groupby("panel", sort=False).ngroup().argsort(kind="stable")]
        names = {name: measures[name].words.removeprefix("the ").capitalize() for name in drawn}
        table["panel"] = panel_names(table["panel"], table["measure"].map(names), ": ")
        note = study.seeds_note(table)
        if "reached_criterion" in samples and (never := int((samples["reached_criterion"] == 0).sum())):
            note += f" {never} of {len(samples)} never reached the criterion, and are censored at the end."
        chart = Chart(kind="dots", title="Transfer", note=note, columns=len(drawn))
        return Findings(chart, table, samples, measures, self.remeasurer(study, curves))
