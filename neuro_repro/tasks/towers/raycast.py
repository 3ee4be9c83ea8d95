"""The fast renderer. Every face is upright and of one height, so one ray settles a column of pixels."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from neuro_repro.tasks.towers import scene
from neuro_repro.tasks.towers.rules import COSINES, HEADINGS, SINES, Trials, shown_span
from neuro_repro.tasks.towers.scene import FRAME_SIZE, is_stripe, tower_faces

CENTRE = (FRAME_SIZE - 1) / 2


class RayCaster:
    """Draws what the agent of each trial sees."""

    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        settings, camera = trials.settings, trials.settings.camera
        focal = scene.focal_length(camera)
        sideways = (np.arange(FRAME_SIZE) - CENTRE) / focal
        sines, cosines = SINES[:, None], COSINES[:, None]
        # [heading, axis, column], scaled so that a ray's parameter is depth along the line of sight.
        rays = np.stack([sines + sideways * cosines, cosines - sideways * sines], axis=1)
        walls = scene.walls(settings.length)
        self._fixed = (walls, rays, settings.visibility, focal, camera.height, camera.stripe_distance)

    def frames(self) -> NDArray[np.uint8]:
        """A new array of shape [trials, 60, 60]."""
        trials = self._trials
        return _draw(trials.x, trials.y, trials.heading, trials.towers, *self._fixed)

    def close(self) -> None:
        """There is nothing to release."""


@njit(cache=True, error_model="numpy", inline="always")
def _cast(
    face: scene.Face,
    eye: tuple[float, float],
    rays: NDArray[np.float64],
    plain: int,
    stripe_distance: float,
    depths: NDArray[np.float64],
    greys: NDArray[np.int32],
) -> None:
    """Gives `face` the columns in which it is nearer than all that was cast before."""
    axis, place, start, stop = face
    # Measured from the eye, so that rounding is the same wherever in the stem the same view recurs.
    across, origin = place - eye[1 - axis], eye[axis]
    start, stop, phase = start - origin, stop - origin, origin % scene.STRIPE_PERIOD
    for column in range(FRAME_SIZE):
        depth = across / rays[1 - axis, column]
        along = depth * rays[axis, column]
        # & and not `and`: without branches the loop compiles to vector instructions.
        hit = (depth > 0) & (depth < depths[column]) & (along >= start) & (along <= stop)
        grey = scene.STRIPE if (depth < stripe_distance) & is_stripe(phase + along) else plain
        depths[column] = depth if hit else depths[column]
        greys[column] = grey if hit else greys[column]


@njit(cache=True, error_model="numpy")
def _draw(
    x: NDArray[np.float64],
    y: NDArray[np.float64],
    heading: NDArray[np.int64],
    towers: NDArray[np.bool_],
    walls: NDArray[np.float64],
    all_rays: NDArray[np.float64],
    visibility: int,
    focal: float,
    eye_height: float,
    stripe_distance: float,
) -> NDArray[np.uint8]:
    frames = np.empty((len(x), FRAME_SIZE, FRAME_SIZE), np.uint8)
    depths = np.empty(FRAME_SIZE)
    greys = np.empty(FRAME_SIZE, np.int32)
    tops = np.empty(FRAME_SIZE, np.int32)
    bottoms = np.empty(FRAME_SIZE, np.int32)
    for i in range(len(x)):
        eye, rays = (x[i], y[i]), all_rays[heading[i] % HEADINGS]
        depths[:] = np.inf
        greys[:] = scene.WALL
        for w in range(len(walls)):
            wall = (int(walls[w, 0]), walls[w, 1], walls[w, 2], walls[w, 3])
            _cast(wall, eye, rays, scene.WALL, stripe_distance, depths, greys)
        first, stop = shown_span(y[i], visibility, towers.shape[2])
        for side in range(2):
            for place in range(first, stop):
                if towers[i, side, place]:
                    for face in tower_faces(side, float(place)):
                        _cast(face, eye, rays, scene.TOWER, 0.0, depths, greys)
        for column in range(FRAME_SIZE):
            scale = focal / depths[column]
            tops[column] = np.ceil(CENTRE - (scene.HEIGHT - eye_height) * scale)
            bottoms[column] = np.floor(CENTRE + eye_height * scale)
        for row in range(FRAME_SIZE // 2):
            for column in range(FRAME_SIZE):
                grey = greys[column]
                frames[i, row, column] = scene.SKY if np.int32(row) < tops[column] else grey
        for row in range(FRAME_SIZE // 2, FRAME_SIZE):
            for column in range(FRAME_SIZE):
                grey = greys[column]
                frames[i, row, column] = scene.FLOOR if np.int32(row) > bottoms[column] else grey
    return frames
