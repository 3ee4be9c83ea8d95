"""What the maze looks like. Both renderers draw this and nothing else.

Training encodes each distinct frame and patch once, so the look is chosen to repeat exactly: five flat
greys, no lighting, and upright stripes with a short period.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from neuro_repro.tasks.towers.rules import ARM_WIDTH, GOAL_DISTANCE, LEFT
from neuro_repro.tasks.towers.task import WALL_GREY, Camera, Towers

FRAME_SIZE = Towers.image_shape[0]

SKY, STRIPE, WALL, FLOOR, TOWER = 24, 48, WALL_GREY, 112, 255

HEIGHT = 6.0
HALF_WIDTH = 5.0
TOWER_WIDTH = 1.0
STRIPE_PERIOD = 4.0
STRIPE_WIDTH = 2.0
# Walls stand clear of the start and of the goals, so that the camera never touches one.
REAR = -5.0
ARM_END = GOAL_DISTANCE + 5.0

Face = tuple[int, float, float, float]
"""An upright rectangle of full height: the axis it runs along (0 is x, 1 is y), its place on the other
axis, and where it starts and stops."""


def walls(length: int) -> NDArray[np.float64]:
    """One Face a row."""
    back = length + ARM_WIDTH
    return np.array(
        [
            (1, -HALF_WIDTH, REAR, length),
            (1, HALF_WIDTH, REAR, length),
            (0, REAR, -HALF_WIDTH, HALF_WIDTH),
            (0, length, -ARM_END, -HALF_WIDTH),
            (0, length, HALF_WIDTH, ARM_END),
            (1, -ARM_END, length, back),
            (1, ARM_END, length, back),
            (0, back, -ARM_END, ARM_END),
        ]
    )


@njit(cache=True)
def tower_faces(side: int, y: float) -> tuple[Face, Face]:
    """The two faces of a tower that can be seen before it is passed."""
    inner = HALF_WIDTH - TOWER_WIDTH
    if side == LEFT:
        return (0, y, -HALF_WIDTH, -inner), (1, -inner, y, y + TOWER_WIDTH)
    return (0, y, inner, HALF_WIDTH), (1, inner, y, y + TOWER_WIDTH)


@njit(cache=True)
def is_stripe(along: float) -> bool:
    """Stripes are centred on multiples of the period, which makes the maze its own mirror image."""
    return abs(along - STRIPE_PERIOD * np.rint(along / STRIPE_PERIOD)) < STRIPE_WIDTH / 2


def focal_length(camera: Camera) -> float:
    """In pixels. Rounded, so that the last bit of a maths library's tangent cannot change a frame."""
    return round(FRAME_SIZE / 2 / math.tan(math.radians(camera.field_of_view) / 2), 8)


def cells_from_above(towers: NDArray[np.bool_]) -> NDArray[np.object_]:
    """The name of each square centimetre, for a trial's towers [left or right, centimetre]."""
    length = towers.shape[1]
    across = np.arange(-ARM_END - 0.5, ARM_END + 1)[:, None]
    along = np.arange(REAR - 0.5, length + ARM_WIDTH + 1)
    in_stem = (abs(across) < HALF_WIDTH) & (along > REAR) & (along < length)
    in_arms = (abs(across) < ARM_END) & (along > length) & (along < length + ARM_WIDTH)
    cells = np.where(in_stem | in_arms, "floor", "wall").astype(object)
    cells[in_arms & (abs(across) > GOAL_DISTANCE)] = "goal"
    cells[(abs(across) < 1) & (abs(along) < 1)] = "start"
    for side, place in zip(*towers.nonzero(), strict=True):
        cells[(across == (2 * side - 1) * (HALF_WIDTH - 0.5)) & (along == place + 0.5)] = "tower"
    return cells
