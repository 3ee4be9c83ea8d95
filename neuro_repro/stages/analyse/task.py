"""The picture of an experiment's task."""

from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from neuro_repro.envs.grid import grid_task
from neuro_repro.figures.chart import Chart
from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.grid import Grid
from neuro_repro.spec.towers import Towers
from neuro_repro.stages.analyse.findings import Findings


def task_picture(experiment: Experiment) -> Findings:
    tasks: dict[Any, str] = {}
    for variant in experiment.variants:
        for phase in variant.phases:
            tasks.setdefault(
                phase.env,
                phase.name if variant is experiment.variants[0] else f"{phase.name}, {variant.label}",
            )
    chart, tables = _mazes(tasks) if isinstance(next(iter(tasks)), Grid) else _views(tasks)
    return Findings(chart, pd.concat(tables), pd.DataFrame())


def _pixels(panel: str, name: str, image: npt.NDArray[Any]) -> pd.DataFrame:
    row, column = np.indices(image.shape).reshape(2, -1)
    return pd.DataFrame({"panel": panel, "row": row, "column": column, name: image.ravel()})


def _views(tasks: dict[Towers, str]) -> tuple[Chart, list[pd.DataFrame]]:
    from neuro_repro.envs.towers.env import TowersEnv  # Loading numba would slow every other analysis.

    tables = []
    for towers, name in tasks.items():
        env = TowersEnv("raycast", **towers.model_dump())
        frames = [env.reset(seed=0)[0], *(env.step(0)[0] for _ in range(towers.length))]
        views = {
            "at the start": 0,
            "beside a tower": int(np.argmax([frame.sum() for frame in frames])),
            "near the arms": towers.length - 4,
        }
        tables += [_pixels(f"{name}: {view}", "grey", frames[step][..., 0]) for view, step in views.items()]
    note = "What the agent sees. It is rewarded for turning, at the end, to the side that had more towers."
    return Chart(kind="views", title="The task", note=note, columns=3), tables


def _mazes(tasks: dict[Grid, str]) -> tuple[Chart, list[pd.DataFrame]]:
    tables = {}
    for grid, name in tasks.items():
        variables = grid_task(grid, seed=0).variables
        cells = np.full(grid.image_shape, "wall", object)
        cells[variables["row"], variables["column"]] = np.where(variables["goal"], "goal", "floor")
        for start in grid.cells("S"):
            cells[start] = "start"
        if grid.map not in tables:
            tables[grid.map] = _pixels(name, "cell", cells)
    note = "The agent sees the walls and itself, but not the goal."
    if any(grid.goal == "random" for grid in tasks):
        note += " Each seed draws its own goal; this is seed 0's."
    if any(grid.pixels == "scrambled" for grid in tasks):
        note += " Its pixels are scrambled."
    return Chart(kind="mazes", title="The task", note=note, columns=3), list(tables.values())
