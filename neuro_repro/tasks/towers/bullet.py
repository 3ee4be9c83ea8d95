"""The paper's renderer: PyBullet's software camera, pointed at the shared scene."""

import itertools
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
import pybullet
from numpy.typing import NDArray

from neuro_repro.tasks.towers import scene
from neuro_repro.tasks.towers.rules import (
    ARM_WIDTH,
    COSINES,
    HEADINGS,
    LEFT,
    RIGHT,
    SINES,
    Trials,
    shown_span,
)
from neuro_repro.tasks.towers.scene import FRAME_SIZE

Quad = list[tuple[float, float, float]]

NEAR, FAR = 0.1, 4000.0
UPRIGHT = (0, 0, 0, 1)
OUT_OF_SIGHT = (0, 0, -1000)


class BulletCamera:
    """Draws what the agent of the first trial sees, in a PyBullet client of its own.

    Bodies are made once and then only moved, because PyBullet does not free the shapes of removed ones.
    """

    def __init__(self, trials: Trials, frames_remembered: int = 0) -> None:
        self._trials = trials
        self._draw = lru_cache(frames_remembered)(self._draw_anew)
        self._client: int | None = pybullet.connect(pybullet.DIRECT)
        settings = trials.settings
        panels = [panel for wall in scene.walls(settings.length) for panel in _panels(*wall)]
        for grey in (scene.WALL, scene.STRIPE):
            self._add_body([quad for quad, shade in panels if shade == grey], grey)
        left, right, rear, back = -scene.ARM_END, scene.ARM_END, scene.REAR, settings.length + ARM_WIDTH
        self._add_body([[(left, rear, 0), (right, rear, 0), (right, back, 0), (left, back, 0)]], scene.FLOOR)
        most_shown = min(settings.max_towers, settings.visibility // settings.gap + 1)
        towers = [[_quad(*face) for face in scene.tower_faces(side, 0.0)] for side in (LEFT, RIGHT)]
        self._towers = [[self._add_body(quads, scene.TOWER) for _ in range(most_shown)] for quads in towers]
        # PyBullet samples a pixel at its lower left corner. Half a pixel's shift makes that its centre.
        pixel = NEAR / scene.focal_length(settings.camera)
        low, high = pixel * (1 - FRAME_SIZE) / 2, pixel * (1 + FRAME_SIZE) / 2
        self._projection = pybullet.computeProjectionMatrix(low, high, low, high, NEAR, FAR)

    def frames(self) -> NDArray[np.uint8]:
        """A new array of shape [1, 60, 60]."""
        if self._client is None:
            raise RuntimeError("this environment is closed; make a new one")
        trials = self._trials
        first, stop = shown_span(trials.y[0], trials.settings.visibility, trials.settings.length)
        towers = tuple(tuple(first + np.flatnonzero(side[first:stop])) for side in trials.towers[0])
        return self._draw(trials.x[0], trials.y[0], trials.heading[0] % HEADINGS, towers).copy()

    def _draw_anew(
        self, x: float, y: float, turn: int, towers: tuple[tuple[int, ...], ...]
    ) -> NDArray[np.uint8]:
        camera = self._trials.settings.camera
        for bodies_of_side, side in zip(self._towers, towers, strict=True):
            places = [(0, along, 0) for along in side]
            for body, place in itertools.zip_longest(bodies_of_side, places, fillvalue=OUT_OF_SIGHT):
                pybullet.resetBasePositionAndOrientation(body, place, UPRIGHT, physicsClientId=self._client)
        ahead = (x + SINES[turn], y + COSINES[turn], camera.height)
        _, _, colours, depth_buffer, bodies = pybullet.getCameraImage(
            FRAME_SIZE,
            FRAME_SIZE,
            pybullet.computeViewMatrix((x, y, camera.height), ahead, (0, 0, 1)),
            self._projection,
            lightAmbientCoeff=1,
            lightDiffuseCoeff=0,
            lightSpecularCoeff=0,
            renderer=pybullet.ER_TINY_RENDERER,
            physicsClientId=self._client,
        )
        shape = (1, FRAME_SIZE, FRAME_SIZE)
        frames = np.array(colours, np.uint8).reshape(*shape, 4)[..., 0].copy()
        # This camera has neither a background colour nor fog, so both are applied from its other buffers.
        depths = FAR * NEAR / (FAR - (FAR - NEAR) * np.array(depth_buffer, np.float64).reshape(shape))
        frames[(frames == scene.STRIPE) & (depths >= camera.stripe_distance)] = scene.WALL
        frames[np.reshape(bodies, shape) < 0] = scene.SKY
        return frames

    def close(self) -> None:
        # PyBullet reuses client numbers, so a second disconnect could hit another environment.
        if self._client is not None:
            pybullet.disconnect(self._client)
            self._client = None

    def _add_body(self, quads: Iterable[Quad], grey: int) -> int:
        vertices = [corner for quad in quads for corner in quad]
        # Each triangle is wound both ways, since the camera skips those that face away from it.
        corners = (0, 1, 2, 0, 2, 3, 2, 1, 0, 3, 2, 0)
        # The camera rounds colours down.
        shade = min((grey + 0.5) / 255, 1)
        shape = pybullet.createVisualShape(
            pybullet.GEOM_MESH,
            vertices=vertices,
            indices=[first + corner for first in range(0, len(vertices), 4) for corner in corners],
            normals=[(0, 0, 1)] * len(vertices),
            rgbaColor=(shade, shade, shade, 1),
            physicsClientId=self._client,
        )
        return pybullet.createMultiBody(baseVisualShapeIndex=shape, physicsClientId=self._client)


def _quad(axis: float, place: float, start: float, stop: float) -> Quad:
    corners = [(start, 0.0), (stop, 0.0), (stop, scene.HEIGHT), (start, scene.HEIGHT)]
    return [(place, along, z) if axis else (along, place, z) for along, z in corners]


def _panels(axis: float, place: float, start: float, stop: float) -> Iterator[tuple[Quad, int]]:
    """Cuts a wall into pieces of one grey. Stripes begin and end on whole centimetres."""
    cuts = [cm for cm in range(int(start) + 1, int(stop)) if _grey(cm - 0.5) != _grey(cm + 0.5)]
    for low, high in itertools.pairwise([start, *cuts, stop]):
        yield _quad(axis, place, low, high), _grey(low + 0.5)


def _grey(along: float) -> int:
    return scene.STRIPE if scene.is_stripe(along) else scene.WALL
