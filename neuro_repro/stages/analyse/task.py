"""The picture of an experiment's task."""

from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from neuro_repro.envs.gym import ImageEnv
from neuro_repro.envs.tabular.kinds import make_task
from neuro_repro.figures.chart import Chart
from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.grid import Grid
from neuro_repro.spec.gym import Gym
from neuro_repro.spec.towers import Towers
from neuro_repro.spec.towers_analyses import FloorPlan
from neuro_repro.spec.tracks import Corridor, Ring, TMaze
from neuro_repro.stages.analyse.findings import Findings

CHANNELS_DRAWN = 6


def task_picture(experiment: Experiment) -> Findings:
    tasks: dict[Any, str] = {}
    for variant in experiment.variants:
        for phase in variant.phases:
            tasks.setdefault(
                phase.env,
                phase.name if variant is experiment.variants[0] else f"{phase.name}, {variant.label}",
            )
    drawers: dict[str, Any] = {"towers": _views, "corridor": _gratings, "gymnasium": _first_frames}
    # A spec that mixes tasks which are drawn differently gets a picture of the first sort.
    first = drawers.get(next(iter(tasks)).kind, _mazes)
    chart, tables = first(
        {env: name for env, name in tasks.items() if drawers.get(env.kind, _mazes) is first},
        experiment.seeds[0],
    )
    return Findings(chart, pd.concat(tables), pd.DataFrame())


def floor_plan(analysis: FloorPlan, experiment: Experiment, _: Path) -> Findings:
    from neuro_repro.envs.towers import rules, scene  # Loading numba would slow every other analysis.
    from neuro_repro.envs.towers.env import TowersEnv

    variant = experiment.variants[0]
    towers = analysis.phases_of(variant.phases)[0].env_as(Towers)
    env = TowersEnv("raycast", **towers.model_dump())
    env.reset(seed=0)
    across = np.arange(-scene.ARM_END - 0.5, scene.ARM_END + 1)[:, None]
    along = np.arange(scene.REAR - 0.5, towers.length + rules.ARM_WIDTH + 1)
    in_stem = (abs(across) < scene.HALF_WIDTH) & (along > scene.REAR) & (along < towers.length)
    in_arms = (
        (abs(across) < scene.ARM_END) & (along > towers.length) & (along < towers.length + rules.ARM_WIDTH)
    )
    cells = np.where(in_stem | in_arms, "floor", "wall").astype(object)
    cells[in_arms & (abs(across) > rules.GOAL_DISTANCE)] = "goal"
    cells[(abs(across) < 1) & (abs(along) < 1)] = "start"
    for side, place in zip(*env.towers.nonzero(), strict=True):
        cells[(across == (2 * side - 1) * (scene.HALF_WIDTH - 0.5)) & (along == place + 0.5)] = "tower"
    note = f"One trial; cells are 1 cm, left is at the top. A tower shows from {towers.visibility} cm ahead."
    table = _pixels("", "cell", cells).assign(condition=variant.condition)
    return Findings(Chart(kind="mazes", title="The maze", note=note), table, pd.DataFrame())


def _pixels(panel: str, name: str, image: npt.NDArray[Any]) -> pd.DataFrame:
    row, column = np.indices(image.shape).reshape(2, -1)
    return pd.DataFrame({"panel": panel, "row": row, "column": column, name: image.ravel()})


def _views(tasks: dict[Towers, str], _seed: int) -> tuple[Chart, list[pd.DataFrame]]:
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
    rule = ", then ".join(dict.fromkeys(towers.rule for towers in tasks))
    note = f"What the agent sees. It is rewarded for turning, at the end, to the side that had {rule} towers."
    return Chart(kind="views", title="The task", note=note, columns=3), tables


def _first_frames(tasks: dict[Gym, str], _seed: int) -> tuple[Chart, list[pd.DataFrame]]:
    tables = []
    for task, name in tasks.items():
        with closing(ImageEnv(task)) as env:
            frame = env.reset(seed=0)[0].astype(float)[:CHANNELS_DRAWN]
        for channel, image in enumerate(frame):
            grey = 255 * (image - image.min()) / (np.ptp(image) or 1)
            tables.append(_pixels(f"{name}: channel {channel}", "grey", grey))
    note = f"What the agent sees as {next(iter(tasks)).id} starts. Each channel spans black to white."
    return Chart(kind="views", title="The task", note=note, columns=3), tables


def _gratings(tasks: dict[Corridor, str], seed: int) -> tuple[Chart, list[pd.DataFrame]]:
    corridor = next(iter(tasks))
    states = {
        "approach": 0,
        "vertical: a lick pays": corridor.approach,
        "angled": corridor.states // 2 + corridor.approach,
    }
    images = 255 * make_task(corridor, seed).images
    note = "What the agent sees: noise, then one of the two gratings, which moves a pixel with each step."
    return Chart(kind="views", title="The task", note=note, columns=3), [
        _pixels(name, "grey", images[state]) for name, state in states.items()
    ]


def _mazes(tasks: dict[Grid | Ring | TMaze, str], seed: int) -> tuple[Chart, list[pd.DataFrame]]:
    tables: dict[str, pd.DataFrame] = {}
    for env, name in tasks.items():
        variables = make_task(env, seed).variables
        cells = np.full(env.image_shape, "wall", object)
        cells[variables["row"], variables["column"]] = np.where(variables["goal"], "goal", "floor")
        if isinstance(env, Grid):
            for cell in env.cells("".join(env.other_goals)):
                cells[cell] = "other goal" if env.marked_goals[cell] >= 0 else "penalty"
            for cell in env.cells("S"):
                cells[cell] = "start"
        shuffled = getattr(env, "shuffled", False)
        tables.setdefault(
            f"{cells.tolist()}{shuffled}", _pixels(name + shuffled * " (images shuffled)", "cell", cells)
        )
    note = "The agent sees the walls and itself, but no goal."
    if any(isinstance(env, Ring) or getattr(env, "goal", "") == "random" for env in tasks):
        note += f" Each seed draws its own goal; this is seed {seed}'s."
    if any(getattr(env, "pixels", "") == "scrambled" for env in tasks):
        note += " Its pixels are scrambled."
    return Chart(kind="mazes", title="The task", note=note, columns=3), list(tables.values())
