"""Finds out before training whether a Gymnasium task's episodes can be scored."""

from contextlib import closing
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from neuro_repro.spec.base import Mistake

if TYPE_CHECKING:
    from neuro_repro.tasks.gymnasium.task import Gymnasium

PROBED_STEPS = 3000


@lru_cache
def check_scorable(task: "Gymnasium") -> None:
    """Without `best_return` or a `success` in `info`, success must be an ending with a positive reward.

    Random play shows whether the rewards fit that. A task that it finds no reward in is taken to be sparse.
    """
    if task.full_marks is not None or task.found.pays_by_speed:
        return
    on_the_way, at_endings = set[float](), set[float]()
    random, steps = np.random.default_rng(0), 0
    with task.blamed(), closing(task.make_own()) as env:
        first_action = int(getattr(env.action_space, "start", 0))
        for _ in range(PROBED_STEPS):
            if not steps:
                env.reset(seed=int(random.integers(2**31)))
            action = first_action + int(random.integers(task.actions))
            _, reward, terminated, truncated, info = env.step(action)
            if "success" in info or "is_success" in info or (task.found.has_trials and info.get("score")):
                return
            (at_endings if terminated else on_the_way).add(float(reward))
            steps = 0 if terminated or truncated else (steps + 1) % task.time_limit
    prizes = {reward for reward in at_endings if reward > 0}
    if task.found.has_trials and max(on_the_way | at_endings) > 0:
        cause = "pays, but never reports a correct trial"
    elif task.found.has_trials:
        return
    elif max(on_the_way, default=0) > 0:
        cause = "gives rewards along the way"
    elif len(prizes) > 1:
        cause = f"ends with unequal rewards, from {min(prizes):g} to {max(prizes):g}"
    elif not prizes and any(on_the_way | at_endings):
        cause = "gave costs and no positive reward in random play"
    else:
        return
    raise Mistake(
        f"`{task.id}` {cause}, so an ending does not show success. Set `best_return`, and `worst_return` "
        "unless it is 0, to score by the return",
        "env",
    )
