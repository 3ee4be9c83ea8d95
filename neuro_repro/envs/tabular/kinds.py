"""The tabular tasks by kind, for training and for Gymnasium."""

from collections.abc import Callable
from typing import Any

from neuro_repro.envs.tabular.corridor import corridor_task
from neuro_repro.envs.tabular.grid import OPEN_ARENA, grid_task
from neuro_repro.envs.tabular.ring import ring_task
from neuro_repro.envs.tabular.t_maze import t_maze_task
from neuro_repro.envs.tabular.task import TabularEnv, Task
from neuro_repro.spec.base import Settings
from neuro_repro.spec.grid import Grid
from neuro_repro.spec.tracks import Corridor, Ring, TMaze

TASKS: dict[type[Settings], Callable[[Any, int], Task]] = {
    Grid: grid_task,
    Ring: ring_task,
    TMaze: t_maze_task,
    Corridor: corridor_task,
}


def make_task(settings: Settings, seed: int) -> Task:
    return TASKS[type(settings)](settings, seed)


def make_env(kind: str, maze_seed: int = 0, **settings: Any) -> TabularEnv:
    """`maze_seed` picks what the run with that seed has: its goal, its pixel order, its noise."""
    if kind == "grid" and "map" not in settings:
        settings = {"map": OPEN_ARENA, "goal": "random", **settings}
    (model,) = (model for model in TASKS if model.model_fields["kind"].default == kind)
    return TabularEnv(make_task(model(**settings), maze_seed))
