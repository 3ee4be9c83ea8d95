"""The task's rules, for any number of trials at once.

x runs to the right of the stem's centre line and y along it, in centimetres. A heading counts turns
of 7.5 degrees to the right of straight ahead.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from neuro_repro.tasks.towers.task import FIRST_TOWER, FORWARD, TURN_RIGHT, Towers

ACTIONS = Towers.actions
LEFT, RIGHT = range(2)

HEADINGS = 48
STEM_TURNS = 2
ARM_WIDTH = 10.5
GOAL_DISTANCE = 10.0
BODY_RADIUS = 1.0

# Rounded, so that the last bit of a maths library's sine cannot move the agent or change a pixel.
SINES = np.array([round(math.sin(math.tau * turn / HEADINGS), 10) for turn in range(HEADINGS)])
COSINES = np.roll(SINES, -HEADINGS // 4)


class Outcome(NamedTuple):
    """What one step did, with an entry for each trial."""

    reward: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    success: NDArray[np.bool_]
    choice: NDArray[np.int8]
    """-1 on reaching the left arm's end, 1 on reaching the right's, and otherwise 0."""


class Trials:
    """The state of several independent trials. Each must be started before it is stepped."""

    def __init__(self, settings: Towers, count: int) -> None:
        self.settings = settings
        self.x = np.zeros(count)
        self.y = np.zeros(count)
        self.heading = np.zeros(count, np.int64)
        self.steps = np.zeros(count, np.int64)
        # towers[trial, side, y] says whether a tower stands from y to y + 1.
        self.towers = np.zeros((count, 2, settings.length), np.bool_)
        pay = settings.rewards
        sign = 1 if settings.rule == "more" else -1
        self._limits = (settings.time_limit, sign, pay.correct, pay.wrong, pay.overturn, pay.back_wall)

    def arrays(self) -> dict[str, np.ndarray]:
        """All that changes, by name. These are the live arrays, not copies."""
        return {name: getattr(self, name) for name in ("x", "y", "heading", "steps", "towers")}

    def start(self, trial: int, generator: np.random.Generator) -> None:
        for array in self.arrays().values():
            array[trial] = 0
        for side, count in enumerate(_draw_counts(self.settings, generator)):
            self.towers[trial, side, _draw_places(self.settings, count, generator)] = True

    def step(self, actions: NDArray[np.int64]) -> Outcome:
        # Compiled code does not check bounds.
        if actions.shape != self.x.shape or actions.dtype.kind not in "iu":
            raise ValueError(
                f"actions must be whole numbers of shape {self.x.shape}, one for each environment; "
                f"got {actions.dtype} of shape {actions.shape}"
            )
        return Outcome(*_step(actions, self.x, self.y, self.heading, self.steps, self.towers, *self._limits))

    def evidence(self) -> NDArray[np.int64]:
        """Right minus left, of the towers that have appeared so far."""
        return _evidence(self.y, self.towers, self.settings.visibility)

    def counts(self) -> NDArray[np.int64]:
        """[trials, 2]: all the towers on the left and on the right, appeared or not."""
        return self.towers.sum(axis=2)

    def in_arms(self) -> NDArray[np.bool_]:
        return self.y > self.settings.length


def _draw_counts(settings: Towers, generator: np.random.Generator) -> NDArray[np.int64]:
    """Two different counts. Drawing without replacement is the same as drawing ties again."""
    return settings.min_towers + generator.permutation(settings.max_towers - settings.min_towers + 1)[:2]


def _draw_places(settings: Towers, count: int, generator: np.random.Generator) -> NDArray[np.int64]:
    """Uniform over all layouts that keep the gap: draw with the gaps taken out, then put them back."""
    padding = settings.gap - 1
    slots = settings.length - settings.delay - FIRST_TOWER - padding * (count - 1)
    return FIRST_TOWER + np.sort(generator.permutation(slots)[:count]) + padding * np.arange(count)


@njit(cache=True)
def shown_span(y: float, visibility: int, length: int) -> tuple[int, int]:
    """Towers before the first place have been passed; those from the second on have yet to appear."""
    return min(int(y), length), min(int(y) + visibility + 1, length)


@njit(cache=True)
def _lead(towers: NDArray[np.bool_], stop: int) -> int:
    return towers[RIGHT, :stop].sum() - towers[LEFT, :stop].sum()


@njit(cache=True)
def _evidence(y: NDArray[np.float64], towers: NDArray[np.bool_], visibility: int) -> NDArray[np.int64]:
    evidence = np.empty(len(y), np.int64)
    for i in range(len(y)):
        evidence[i] = _lead(towers[i], shown_span(y[i], visibility, towers.shape[2])[1])
    return evidence


@njit(cache=True)
def _step(
    actions: NDArray[np.int64],
    x: NDArray[np.float64],
    y: NDArray[np.float64],
    heading: NDArray[np.int64],
    steps: NDArray[np.int64],
    towers: NDArray[np.bool_],
    time_limit: int,
    rule_sign: int,
    correct: float,
    wrong: float,
    overturn: float,
    back_wall: float,
) -> tuple[np.ndarray, ...]:
    if actions.min() < 0 or actions.max() >= ACTIONS:
        raise ValueError("an action must be 0 (forward), 1 (left) or 2 (right)")
    count, _, length = towers.shape
    nearest, farthest = length + BODY_RADIUS, length + ARM_WIDTH - BODY_RADIUS
    reward = np.zeros(count)
    success = np.zeros(count, np.bool_)
    choice = np.zeros(count, np.int8)
    for i in range(count):
        steps[i] += 1
        in_stem = y[i] <= length
        if actions[i] != FORWARD:
            turned = heading[i] + (1 if actions[i] == TURN_RIGHT else -1)
            if in_stem and abs(turned) > STEM_TURNS:
                reward[i] = overturn
            else:
                heading[i] = turned
        elif in_stem:
            y[i] += 1
        else:
            x[i] += SINES[heading[i] % HEADINGS]
            ahead = y[i] + COSINES[heading[i] % HEADINGS]
            y[i] = min(max(ahead, nearest), farthest)
            if abs(x[i]) >= GOAL_DISTANCE:
                choice[i] = 1 if x[i] > 0 else -1
                success[i] = rule_sign * choice[i] * _lead(towers[i], length) > 0
                reward[i] = correct if success[i] else wrong
            elif ahead > farthest:
                reward[i] = back_wall
    terminated = choice != 0
    return reward, terminated, (steps >= time_limit) & ~terminated, success, choice
