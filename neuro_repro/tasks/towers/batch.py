"""Many towers environments stepped at once, for training."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from neuro_repro.tasks.batch import Step
from neuro_repro.tasks.towers.raycast import RayCaster
from neuro_repro.tasks.towers.rules import Trials
from neuro_repro.tasks.towers.scene import FRAME_SIZE
from neuro_repro.tasks.towers.task import Towers

_NO_FRAMES = np.empty((0, FRAME_SIZE, FRAME_SIZE), np.uint8)


class TowersBatch:
    """Ray-cast environments that start their next trial as soon as one ends.

    An environment's trials come from its own generator alone, so they do not depend on its batch-mates.
    Every array handed out is new, and safe to keep.
    """

    def __init__(self, settings: Towers, generators: Sequence[np.random.Generator]) -> None:
        if not generators or not all(isinstance(g.bit_generator, np.random.PCG64) for g in generators):
            raise ValueError("give one generator from numpy.random.default_rng for each environment")
        self._generators = list(generators)
        self._trials = Trials(settings, len(generators))
        self._renderer = RayCaster(self._trials)
        for env, generator in enumerate(generators):
            self._trials.start(env, generator)

    def __len__(self) -> int:
        return len(self._generators)

    def frames(self) -> NDArray[np.uint8]:
        """[envs, 60, 60]. After a trial ends, this is the first frame of the next."""
        return self._renderer.frames()

    def step(self, actions: NDArray[np.int64]) -> Step:
        outcome = self._trials.step(actions)
        last_frames = _NO_FRAMES
        ended = (outcome.terminated | outcome.truncated).nonzero()[0]
        if len(ended) and outcome.truncated.any():
            last_frames = self.frames()[outcome.truncated]
        for env in ended.tolist():
            self._trials.start(env, self._generators[env])
        return Step(*outcome, last_frames)

    @property
    def position(self) -> NDArray[np.float64]:
        """Centimetres along the maze's axis."""
        return self._trials.y.copy()

    @property
    def evidence(self) -> NDArray[np.int64]:
        """Right minus left, of the towers that have appeared so far."""
        return self._trials.evidence()

    @property
    def in_arms(self) -> NDArray[np.bool_]:
        return self._trials.in_arms()

    def state(self) -> dict[str, np.ndarray]:
        """All that `restore` needs. The first axis of every array is the environment."""
        arrays = {name: array.copy() for name, array in self._trials.arrays().items()}
        return arrays | {"generators": np.stack([_pack(generator) for generator in self._generators])}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        needed = {name: array.shape for name, array in self.state().items()}
        given = {name: array.shape for name, array in state.items()}
        if given != needed:
            raise ValueError(f"this state is from another batch size or maze: it has {given}, not {needed}")
        for name, array in self._trials.arrays().items():
            array[...] = state[name]
        for generator, packed in zip(self._generators, state["generators"], strict=True):
            _unpack(packed, generator)


def _pack(generator: np.random.Generator) -> NDArray[np.uint8]:
    """PCG64's four numbers as 16 bytes each, since no array type holds 128 bits."""
    state = generator.bit_generator.state
    numbers = (state["state"]["state"], state["state"]["inc"], state["has_uint32"], state["uinteger"])
    return np.array([list(number.to_bytes(16, "little")) for number in numbers], np.uint8)


def _unpack(packed: NDArray[np.uint8], generator: np.random.Generator) -> None:
    state, inc, has_uint32, uinteger = (int.from_bytes(row.tobytes(), "little") for row in packed)
    generator.bit_generator.state = {
        "bit_generator": "PCG64",
        "state": {"state": state, "inc": inc},
        "has_uint32": has_uint32,
        "uinteger": uinteger,
    }
