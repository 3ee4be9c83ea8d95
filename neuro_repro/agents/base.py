"""What the engine asks of an agent."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol

from pytorch_lightning import LightningModule

from neuro_repro.files import Arrays
from neuro_repro.spec.phase import History


@dataclass(frozen=True)
class Outcome:
    """A finished phase of one run."""

    state: Arrays  # all that the next phase starts from
    log: Arrays  # columns: episode, step, score, and whatever else the agent reports
    updates: int
    env_steps: int


class Journal(Protocol):
    def checkpoint(self, seed: int, number: int, weights: Arrays) -> None: ...

    def finish(self, seed: int, outcome: Outcome) -> None: ...


class Agent(LightningModule, ABC):
    """Trains some seeds through one phase. A seed's bits must not depend on the other seeds."""

    @abstractmethod
    def __init__(self, history: History, states: dict[int, Arrays], journal: Journal) -> None:
        super().__init__()
        self.automatic_optimization = False

    @staticmethod
    @abstractmethod
    def start(history: History, seed: int, previous: Arrays | None) -> Arrays:
        """The state at the start of the phase, from that at the end of the phase before."""

    @abstractmethod
    def states(self) -> dict[int, Arrays]:
        """Of each unfinished seed, all that it takes to go on to the same bits."""

    @abstractmethod
    def remaining(self) -> float:
        """The share of the phase that each seed has left, summed over seeds."""
