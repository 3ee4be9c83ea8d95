"""The grating corridor of Poort et al. (2015), as Fang & Stachenfeld model it."""

import numpy as np

from neuro_repro.envs.tabular.task import Task
from neuro_repro.spec.tracks import Corridor
from neuro_repro.streams import stream

FORWARD, BACK, LICK = range(3)


def corridor_task(corridor: Corridor, seed: int) -> Task:
    """Actions: 0 forward, 1 back, 2 lick. A trial starts anywhere in the approach, with either grating.

    Rewards and endings: at the last place, forward ends the trial, and so does a lick, which pays 1 after
    the vertical grating and `wrong_lick` after the angled one. The grating then moves on by one more frame.
    Score: the share of vertical trials with a lick. If a wrong lick costs, angled ones without it count too.
    """
    height, width = corridor.image_shape
    noise = stream(seed, "approach").integers(2, size=(corridor.approach, height, width))
    row, column = np.indices((height, height))
    angled = np.tile(abs(row - column) <= 1, width // height)
    # The paper's "vertical" grating is the angled one's mirror image.
    gratings = [
        [np.roll(image, -shift, 1) for shift in range(corridor.grating + 1)]
        for image in (angled[::-1], angled)
    ]

    places, state = corridor.states // 2, np.arange(corridor.states, dtype=np.int32)
    position, is_vertical = state % places, state < places
    is_last, has_ended = position == places - 2, position == places - 1
    ends = is_last[:, None] & np.isin(np.arange(corridor.actions), (FORWARD, LICK))
    rewards = np.zeros(ends.shape, np.float32)
    rewards[is_last, LICK] = 1, corridor.wrong_lick
    # An angled trial has its point from the first step, and only a lick at its end takes that away.
    points = np.where(is_vertical, 0.0, 1.0)[:, None].repeat(corridor.actions, 1)
    points[is_last, LICK] = 1, -np.inf
    is_start = position < corridor.approach
    return Task(
        images=np.concatenate([noise, gratings[0], noise, gratings[1]]).astype(np.float32),
        successors=np.column_stack([state + ~has_ended, state - (position > 0), state + is_last]),
        rewards=rewards,
        ends=ends,
        points=points,
        starts=state[is_start],
        scored_starts=None if corridor.wrong_lick else state[is_start & is_vertical],
        time_limit=corridor.time_limit,
        variables={
            "position": position,
            "vertical": is_vertical,
            "grating": ~is_start & ~has_ended,
            "ended": has_ended,
        },
    )
