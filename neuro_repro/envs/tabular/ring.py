"""The circular track."""

import numpy as np

from neuro_repro.envs.tabular.grid import birds_eye_images
from neuro_repro.envs.tabular.task import Task
from neuro_repro.spec.grid import MOVES
from neuro_repro.spec.tracks import Ring
from neuro_repro.streams import stream


def ring_task(ring: Ring, seed: int) -> Task:
    """Actions: 0 up, 1 right, 2 down, 3 left. Only the one that leads clockwise moves the agent.

    Rewards: 1 on entering the seed's reward cell. Endings: truncated at `time_limit`.
    Score: the rewards earned, as a share of those that a runner who never stops is sure to get.
    """
    clockwise = np.repeat([1, 2, 3, 0], ring.side - 1)
    moves = np.array(MOVES)[clockwise]
    rows, columns = (1 + moves.cumsum(0) - moves).T
    position = np.arange(ring.states, dtype=np.int32)
    goal = stream(seed, "goal").integers(ring.states)
    advances = clockwise[:, None] == np.arange(ring.actions)
    successors = (position[:, None] + advances) % ring.states
    rewards = (advances & (successors == goal)).astype(np.float32)
    return Task(
        images=birds_eye_images(ring.image_shape, rows, columns),
        successors=successors,
        rewards=rewards,
        ends=np.zeros_like(advances),
        points=rewards.astype(float) / max(1, ring.time_limit // ring.states),
        starts=position,
        time_limit=ring.time_limit,
        variables={"row": rows, "column": columns, "goal": position == goal, "position": position},
    )
