"""One phase of a run, with all of its settings resolved, and the checks between phases."""

from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import Field, PrivateAttr, model_validator

from neuro_repro.files import Arrays
from neuro_repro.spec.agent import Agent, Cost
from neuro_repro.spec.base import Count, Mistake, Name, Settings, require, suggest
from neuro_repro.spec.kinds import AnyKind
from neuro_repro.spec.layers import Layer
from neuro_repro.spec.task import Task

Own = TypeVar("Own", bound=Agent)
# For one run, by default, and for a batch. With Python and torch on top, a worker stays under 2 GB.
MEMORY_GB = 1.0
MAX_CHECKPOINTS, MAX_RECORDED_VALUES = 1000, 100_000_000
PLAYED_STEPS, MOST_STEPS = 10_000, 1_000_000


class Source(NamedTuple):
    """The checkpoint that a run starts from."""

    path: Path
    sha256: str


class Schedule(Settings):
    """What a phase says besides its agent and environment. None of it carries over to the next."""

    name: Name
    """The phase's name in tables and figures."""
    episodes: Annotated[Count, Field(le=1_000_000)] | None = None
    """How long a DQN or a successor agent trains, or any agent plays with `learn: false`.
    Episodes are numbered from 0."""
    steps: Annotated[Count, Field(le=10_000_000_000)] | None = None
    """How long an A2C trains, over all its environments, rounded up to whole updates. The successor agent
    takes this too."""
    learn: bool = True
    """`false` only plays and scores. The phase leaves no trace: the next goes on from the one before."""
    freeze: tuple[str, ...] = ()
    """Networks that do not learn in this phase: a DQN's `encoder`, `value` and `prediction`, or an A2C's
    `encoder`, `core`, `actor` and `critic`."""
    reset: tuple[str, ...] = ()
    """What starts afresh in this phase: networks, `optimiser` or `replay`."""
    keep: tuple[Literal["replay"], ...] = ()
    """The replay is emptied when the environment changes, unless it is named here."""
    checkpoint_every: Count | None = None
    """Episodes or steps between saved weights. Without it, they are saved at the end only."""


class Phase(Schedule):
    agent: Annotated[Agent, AnyKind()]
    """The agent and how it learns."""
    env: Annotated[Task, AnyKind()]
    """The task."""
    _sources: dict[int, Source] = PrivateAttr(default_factory=dict)

    @model_validator(mode="after")
    def _is_consistent(self) -> "Phase":
        agent = self.agent
        agent.check_task(self.env)
        units = agent.units if self.learn else ("episodes",)
        what = f"the {agent.kind} agent's phase" if self.learn else "a phase with `learn: false`"
        for unit in ("episodes", "steps"):
            if unit not in units and getattr(self, unit):
                raise Mistake(f"{what} is measured in `{units[0]}`; write that instead", unit)
        if self.episodes and self.steps:
            raise Mistake("it has both `episodes` and `steps`; keep one to say how long the phase lasts")
        if not self.length:
            raise Mistake(f"`{units[0]}` is missing; add it to say how long the phase lasts")
        for key in () if self.learn else ("reset", "keep", "checkpoint_every"):
            if getattr(self, key):
                raise Mistake("a phase with `learn: false` changes nothing; remove this", key)
        try:
            parts = [*self.networks, *agent.memories]
        except ValueError as error:
            raise Mistake(str(error), "agent", "encoder") from None
        for key, choices in {"freeze": list(self.networks), "reset": parts, "keep": parts}.items():
            for part in getattr(self, key):
                if part not in choices:
                    raise Mistake(
                        f"the {agent.kind} agent has no `{part}` to {key}. {suggest(part, choices)}", key
                    )
        if agent.processes > 1 and set(self.freeze) == set(self.networks):
            raise Mistake(
                "ranks share learning, and every network is frozen; set `agent.ranks` to 1", "freeze"
            )
        if both := set(self.keep) & set(self.reset):
            raise Mistake(f"`{both.pop()}` is both kept and reset; choose one", "keep")
        return self

    @property
    def length(self) -> int:
        return self.episodes or self.steps or 0

    @property
    def unit(self) -> str:
        return "episodes" if self.episodes else "steps"

    @property
    def sources(self) -> dict[int, Source]:
        """By seed, with `start_from`."""
        return self._sources

    @property
    def processes(self) -> int:
        return self.agent.processes if self.learn else 1

    @property
    def cost(self) -> Cost:
        return self.agent.cost(self) if self.learn else Cost({"episodes": 100 * self.length}, 0, 1e-4)

    @property
    def networks(self) -> dict[str, list[Layer]]:
        return self.agent.networks(self.env)

    @property
    def image(self) -> tuple[int, int, int]:
        """Channels, rows and columns."""
        return self.env.channels, *self.env.image_shape

    @property
    def layers(self) -> dict[str, tuple[str, Layer]]:
        """Each layer's full name and its sizes, by every name that it goes by."""
        full = {f"{name}.{layer.name}": layer for name, network in self.networks.items() for layer in network}
        names = self.agent.aliases | {name: name for name in full}
        return {alias: (name, full[name]) for alias, name in names.items()}

    @property
    def parameter_shapes(self) -> dict[str, tuple[int, ...]]:
        return {
            f"{network}.{name}": shape
            for network, layers in self.networks.items()
            for layer in layers
            for name, shape in layer.parameter_shapes.items()
        }

    @property
    def parameter_count(self) -> int:
        return sum(map(prod, self.parameter_shapes.values()))

    @property
    def checkpoints(self) -> list[int]:
        """The episodes, or numbers of steps, after which the weights are saved."""
        return self.agent.checkpoints(self) if self.learn else [self.length - 1]

    @property
    def essentials(self) -> dict[str, Any]:
        """What decides the results. Defaults are left out, so that a new setting changes no stored file."""
        return self.model_dump(mode="json", exclude={"name"}, exclude_defaults=True)

    def recorded_steps(self, asked: int | None) -> int | None:
        """The steps to play; None means recording each state once."""
        return asked or (None if self.env.has_few_states and self.agent.is_memoryless else PLAYED_STEPS)

    def agent_as(self, kind: type[Own]) -> Own:
        """For an agent's own code, which the type checker cannot know to be that."""
        assert isinstance(self.agent, kind)
        return self.agent

    def kept(self, weights: Arrays) -> Arrays:
        """Those of the networks that it does not reset."""
        return {name: array for name, array in weights.items() if name.partition(".")[0] not in self.reset}

    def keeps_replay_of(self, previous: "Phase") -> bool:
        return "replay" in self.keep or (self.env == previous.env and "replay" not in self.reset)

    def check_recording(self, name: str, steps: int | None) -> None:
        require(name, self.layers, "layer", "layer")
        _, layer = self.layers[name]
        values = (self.recorded_steps(steps) or self.env.states) * layer.outputs * prod(layer.positions)
        if values > MAX_RECORDED_VALUES:
            message = f"a recording would hold {values:,} values; the limit is {MAX_RECORDED_VALUES:,}."
            raise Mistake(f"{message} Choose a later layer, or fewer steps", "layer")

    def check_size(self, gigabytes: float) -> None:
        memory = self.cost.memory
        if sum(memory.values()) > gigabytes * 1e9:
            largest = max(memory, key=lambda key: memory[key])
            raise Mistake(
                f"one run would need about {sum(memory.values()) / 1e9:.1f} GB of memory; the limit is "
                f"{gigabytes:g} GB. Most goes to `{largest}`: make it smaller, or raise `memory_gb`",
                *(() if largest in (self.unit, "env") else ("agent",)),
                largest,
            )
        if (count := len(self.checkpoints)) > MAX_CHECKPOINTS:
            message = f"each run would save {count:,} checkpoints; the limit is {MAX_CHECKPOINTS:,}."
            raise Mistake(f"{message} Raise `checkpoint_every`", "checkpoint_every")

    def check_follows(self, previous: "Phase") -> None:
        if self.agent.kind != previous.agent.kind:
            raise Mistake(f"a run keeps one kind of agent; write `{previous.agent.kind}`", "agent", "kind")
        before, now = ("x".join(map(str, phase.env.image_shape)) for phase in (previous, self))
        for name, layers in self.networks.items():
            if layers != previous.networks.get(name, layers) and name not in self.reset:
                cause = f" (the image was {before} and is now {now})" * (before != now and name == "encoder")
                raise Mistake(
                    f"the {name} network of `{previous.name}` does not fit `{self.name}`{cause}. "
                    f"Keep its sizes, or add `{name}` to this phase's `reset`",
                    "env" if cause else "agent",
                )
        if self.env.shows_like(previous.env):
            self.env.check_follows(previous.env)
        elif self.keeps_replay_of(previous):
            raise Mistake(
                "a replay cannot be kept for another kind or size of task; remove it from `keep`", "keep"
            )


# The phases that a run has learned in so far, and last the present one.
History = tuple[Phase, ...]


def history_of(phases: History, index: int) -> History:
    return *(phase for phase in phases[:index] if phase.learn), phases[index]
