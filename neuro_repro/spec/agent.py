"""What every kind of agent offers. Methods import its torch code, so that `check` needs none."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from neuro_repro.errors import InputError
from neuro_repro.files import Array, Arrays
from neuro_repro.spec.kinds import Kind
from neuro_repro.spec.layers import Layer
from neuro_repro.spec.losses import Loss
from neuro_repro.spec.task import Task

if TYPE_CHECKING:
    from neuro_repro.spec.phase import Phase

OPENING_EPISODES = 10


@dataclass(frozen=True)
class Cost:
    memory: dict[str, int]  # of one run in bytes, by the setting that decides it
    shared_seconds: float  # of a step, whatever the number of runs in the batch
    run_seconds: float  # of a step, for each run
    useful_batch: int = 1  # the most seeds that its module should train at once


class Actor(ABC):
    """A saved agent at play."""

    @abstractmethod
    def act(self, frame: Array, is_episode_start: bool, random: np.random.Generator) -> int: ...

    @abstractmethod
    def activity(self, layer: str) -> Array:
        """[units], at the last frame. The layer is one that `Agent.actor` was given."""

    def respond(self, layer: str, images: Array, actions: Array | None = None) -> Array:
        """If the agent `is_memoryless`: a layer's activity [images, units]."""
        raise NotImplementedError

    def best_actions(self, images: Array) -> Array:
        """If the agent `is_memoryless`."""
        raise NotImplementedError

    def expose(self, images: Array, links: Array, updates: int, random: np.random.Generator) -> None:
        """If the agent `can_be_exposed`: learns from `links`, rows of image, action and next image."""
        raise NotImplementedError


class Agent(Kind):
    home = "agents/*/agent.py"
    main_layer: ClassVar[str]  # what is recorded by default
    units: ClassVar[tuple[str, ...]] = ("episodes",)  # that its phases can be measured in; or "steps"
    memories: ClassVar[tuple[str, ...]] = ()  # what `reset` can name besides the networks
    acting_networks: ClassVar[tuple[str, ...]] = ()  # by default all
    is_memoryless: ClassVar[bool] = False  # whether its activity and action follow from one frame
    can_be_exposed: ClassVar[bool] = False
    caption: ClassVar[str] = ""  # for the drawing of its networks

    @abstractmethod
    def networks(self, task: Task) -> dict[str, list[Layer]]:
        """Their layers name and size the weights in a checkpoint."""

    @abstractmethod
    def module(self, task: Task) -> Any:
        """The class, built on `AgentModule`, that trains it."""

    @abstractmethod
    def actor(self, phase: "Phase", weights: Arrays, layers: Sequence[str]) -> Actor: ...

    def network(self, phase: "Phase", weights: Arrays) -> Any:
        """As a plain torch module."""
        raise InputError(
            f"A {self.kind} agent has no torch module. Its checkpoint is a plain safetensors file."
        )

    @property
    def aliases(self) -> dict[str, str]:
        """Short names of layers."""
        return {}

    @property
    def processes(self) -> int:
        """How many share one run, through DDP."""
        return 1

    @property
    def active_losses(self) -> dict[str, Loss]:
        return losses.active if (losses := getattr(self, "losses", None)) else {}

    def checkpoints(self, phase: "Phase") -> list[int]:
        """Numbered by the episode that has just ended."""
        length, every = phase.length, phase.checkpoint_every
        return [*(range(0, length - 1, every) if every else ()), length - 1]

    def as_written(self) -> dict[str, Any]:
        written = super().as_written()
        if own := written.get("losses", {}).pop("own", None):
            written["losses"] |= {name: loss["part"]["options"] for name, loss in own.items()}
        return written

    def cost(self, phase: "Phase") -> Cost:
        return Cost({"networks": 40 * phase.parameter_count}, 0, 1e-3)

    def check_task(self, task: Task) -> None:
        """Raises a Mistake if its settings do not suit the task."""

    def replay_settings(self) -> tuple[Any, ...] | None:
        """All that decides what its replay holds; None if its weights do too."""
        return None

    def opening(self, phase: "Phase") -> dict[str, Any]:
        """The changes that cut a phase down to its first moments, which `verify` trains again."""
        return {phase.unit: min(phase.length, OPENING_EPISODES)}
