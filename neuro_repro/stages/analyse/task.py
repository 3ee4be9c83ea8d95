"""The picture of an experiment's task."""

import numpy as np
import pandas as pd

from neuro_repro.envs.grid import grid_task
from neuro_repro.figures.chart import Chart
from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.grid import Grid
from neuro_repro.stages.analyse.findings import Findings


def task_picture(experiment: Experiment) -> Findings:
    mazes: dict[str, tuple[str, Grid]] = {}
    for variant in experiment.variants:
        for phase in variant.phases:
            shared = variant is experiment.variants[0]
            mazes.setdefault(
                phase.env.map, (phase.name if shared else f"{phase.name}, {variant.label}", phase.env)
            )
    tables = []
    for name, grid in mazes.values():
        variables = grid_task(grid, seed=0).variables
        cells = np.full(grid.image_shape, "wall", object)
        cells[variables["row"], variables["column"]] = np.where(variables["goal"], "goal", "floor")
        for start in grid.cells("S"):
            cells[start] = "start"
        row, column = np.indices(cells.shape).reshape(2, -1)
        tables.append(pd.DataFrame({"panel": name, "row": row, "column": column, "cell": cells.ravel()}))
    note = "The agent sees the walls and itself, but not the goal."
    if any(grid.goal == "random" for _, grid in mazes.values()):
        note += " Each seed draws its own goal; this is seed 0's."
    if any(grid.pixels == "scrambled" for _, grid in mazes.values()):
        note += " Its pixels are scrambled."
    return Findings(
        Chart(kind="mazes", title="The task", note=note, columns=3), pd.concat(tables), pd.DataFrame()
    )
