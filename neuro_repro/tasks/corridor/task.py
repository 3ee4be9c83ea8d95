"""The grating corridor of Poort et al. (2015), as Fang & Stachenfeld model it."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from neuro_repro.files import Arrays
from neuro_repro.spec.base import Count, Mistake, Reward
from neuro_repro.spec.task import TimeLimit
from neuro_repro.streams import stream
from neuro_repro.tasks.tabular import Mdp, TabularTask

FORWARD, BACK, LICK = range(3)


class Corridor(TabularTask):
    """Noise, then one of two gratings. Licking at the end pays 1 after the vertical one."""

    actions: ClassVar[int] = 3
    image_shape: ClassVar[tuple[int, int]] = (10, 60)
    main_variables = ("position", "vertical")

    approach: Annotated[Count, Field(le=20)] = 5
    """Places that show noise."""
    grating: Annotated[Count, Field(le=10)] = 5
    """Places that show the grating, each shifted by a pixel."""
    wrong_lick: Reward = -1.0
    """The reward for licking after the angled grating. At 0 such trials have no wrong answer, and are not
    scored."""
    time_limit: TimeLimit = 100_000
    """Steps after which an episode is cut off."""

    @property
    def states(self) -> int:
        return 2 * (self.approach + self.grating + 1)

    @property
    def return_range(self) -> tuple[float, float]:
        return min(0, self.wrong_lick), 1

    @property
    def drawing(self) -> str:
        return f"A corridor with {self.approach} places of noise, then {self.grating} of a grating."

    def check_trainable(self) -> None:
        if self.wrong_lick > 0:
            raise Mistake("a lick that is scored as wrong must not pay; write 0 or less", "env", "wrong_lick")

    def pictures(self, seed: int) -> Arrays:
        images = 255 * self.mdp(seed).images
        vertical, angled = images[self.approach :: self.states // 2]
        return {"approach": images[0], "vertical: a lick pays": vertical, "angled": angled}

    def caption(self, seed: int) -> list[str]:
        return [
            "What the agent sees: noise, then one of the two gratings, which moves a pixel with each step."
        ]

    def mdp(self, seed: int) -> Mdp:
        """Actions: 0 forward, 1 back, 2 lick. A trial starts anywhere in the approach, with either grating.

        Rewards and endings: at the last place forward ends the trial, and so does a lick, which pays 1
        after the vertical grating and `wrong_lick` after the angled one. One more frame follows.
        Score: the share of vertical trials with a lick. If a wrong lick costs, angled ones without count.
        """
        height, width = self.image_shape
        noise = stream(seed, "approach").integers(2, size=(self.approach, height, width))
        row, column = np.indices((height, height))
        angled = np.tile(abs(row - column) <= 1, width // height)
        # The paper's "vertical" grating is the angled one's mirror image.
        gratings = [
            [np.roll(image, -shift, 1) for shift in range(self.grating + 1)]
            for image in (angled[::-1], angled)
        ]

        places, state = self.states // 2, np.arange(self.states, dtype=np.int32)
        position, is_vertical = state % places, state < places
        is_last, has_ended = position == places - 2, position == places - 1
        ends = is_last[:, None] & np.isin(np.arange(self.actions), (FORWARD, LICK))
        rewards = np.zeros(ends.shape, np.float32)
        rewards[is_last, LICK] = 1, self.wrong_lick
        # An angled trial has its point from the first step, and only a lick at its end takes that away.
        points = np.where(is_vertical, 0.0, 1.0)[:, None].repeat(self.actions, 1)
        points[is_last, LICK] = 1, -np.inf
        is_start = position < self.approach
        return Mdp(
            images=np.concatenate([noise, gratings[0], noise, gratings[1]]).astype(np.float32),
            successors=np.column_stack([state + ~has_ended, state - (position > 0), state + is_last]),
            rewards=rewards,
            ends=ends,
            points=points,
            starts=state[is_start],
            test_starts=None if self.wrong_lick else state[is_start & is_vertical],
            time_limit=self.time_limit,
            variables={
                "position": position,
                "vertical": is_vertical,
                "grating": ~is_start & ~has_ended,
                "ended": has_ended,
            },
        )
