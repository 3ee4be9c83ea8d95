"""The plan of a maze that the agent sees from inside."""

from neuro_repro.analyses.common.study import Findings, Study, pixel_table
from neuro_repro.figures.chart import Chart
from neuro_repro.spec.analysis import Analysis
from neuro_repro.spec.base import Mistake
from neuro_repro.spec.phase import Phase
from neuro_repro.spec.task import Task


class FloorPlan(Analysis):
    """The towers task's maze from above, with the towers of one trial."""

    def check(self, phase: Phase) -> None:
        if type(phase.env).floor_plan is Task.floor_plan:
            raise Mistake(f"`{phase.env.kind}` has no floor plan; remove this", "kind")

    def findings(self, study: Study) -> Findings:
        variant = study.experiment.variants[0]
        cells, note = self.phases_of(variant.phases)[0].env.floor_plan()
        table = pixel_table("", "cell", cells).assign(condition=variant.condition)
        return Findings(Chart(kind="mazes", title="The maze", note=note), table)
