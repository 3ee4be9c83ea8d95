"""The classes that a plug-in builds on. See docs/plugins.md."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import gymnasium

from neuro_repro.spec.gym import ImageTask
from neuro_repro.spec.layer_analyses import AnyLayer
from neuro_repro.spec.losses import Loss


class DqnLoss(Loss):
    def head(self) -> Sequence[int]:
        """The widths of the layers of a network that this loss trains, the outputs last."""
        return ()

    @abstractmethod
    def terms(self, batch: Any, networks: Any, head: Callable[[Any, Any], Any]) -> Any:
        """A tensor [runs, batch, ...], whose mean for each run is the loss. Call `head(latent, action)`."""


class A2cLoss(Loss):
    @abstractmethod
    def terms(self, steps: Any) -> Any:
        """A tensor whose mean is the loss."""


class Environment(ImageTask):
    @abstractmethod
    def make(self) -> gymnasium.Env[Any, Any]:
        """A new environment with images and discrete actions, whose randomness follows `reset`'s seed."""


class Analysis(AnyLayer):
    measures: ClassVar[tuple[str, ...]] = ()
    ranges: ClassVar[Mapping[str, tuple[float, float]]] = {}  # Intervals stay inside these.

    kind: str = "own"

    @abstractmethod
    def measure(self, recording: Any) -> Mapping[str, float]:
        """A number for each of `measures`, from one agent's recording."""
