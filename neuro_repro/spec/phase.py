"""One phase of a run, with all of its settings resolved, and the checks between phases."""

from math import prod
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, model_validator

from neuro_repro.spec.agent import Agent
from neuro_repro.spec.base import Count, Mistake, Name, Settings, require, suggest
from neuro_repro.spec.kinds import AnyKind
from neuro_repro.spec.layers import Layer
from neuro_repro.spec.task import Task

Own = TypeVar("Own", bound=Agent)
# With Python and torch on top, a worker stays under 2 GB.
MAX_BATCH_BYTES = 1_000_000_000
MAX_CHECKPOINTS, MAX_RECORDED_VALUES = 1000, 100_000_000
PLAYED_STEPS, MOST_STEPS = 10_000, 1_000_000


class Schedule(Settings):
    """What a phase says besides its agent and environment. None of it carries over to the next."""

    name: Name
    """The phase's name in tables and figures."""
    episodes: Annotated[Count, Field(le=1_000_000)] | None = None
    """How long a DQN trains. Episodes are numbered from 0."""
    steps: Annotated[Count, Field(le=10_000_000_000)] | None = None
    """How long an A2C trains, over all its environments. Rounded up to whole updates."""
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

    @model_validator(mode="after")
    def _is_consistent(self) -> "Phase":
        agent = self.agent
        agent.check_task(self.env)
        for unit in ("episodes", "steps"):
            if unit != agent.unit and getattr(self, unit):
                raise Mistake(
                    f"the {agent.kind} agent's phase is measured in `{agent.unit}`; write that instead", unit
                )
        if not getattr(self, agent.unit):
            raise Mistake(f"`{agent.unit}` is missing; add it to say how long the phase lasts")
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
        """In the agent's unit."""
        return getattr(self, self.agent.unit)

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
        return self.agent.checkpoints(self.length, self.checkpoint_every)

    @property
    def essentials(self) -> dict[str, Any]:
        """What decides the results. Defaults are left out, so that a new setting changes no stored file."""
        return self.model_dump(mode="json", exclude={"name"}, exclude_defaults=True)

    def recorded_steps(self, asked: int | None) -> int | None:
        """None stands for each state once."""
        return asked or (None if self.env.has_few_states and self.agent.is_memoryless else PLAYED_STEPS)

    def agent_as(self, kind: type[Own]) -> Own:
        """For an agent's own code, which the type checker cannot know to be that."""
        assert isinstance(self.agent, kind)
        return self.agent

    def keeps_replay_of(self, previous: "Phase") -> bool:
        return "replay" in self.keep or (self.env == previous.env and "replay" not in self.reset)

    def check_recording(self, name: str, steps: int | None) -> None:
        require(name, self.layers, "layer", "layer")
        _, layer = self.layers[name]
        values = (self.recorded_steps(steps) or self.env.states) * layer.outputs * prod(layer.positions)
        if values > MAX_RECORDED_VALUES:
            message = f"a recording would hold {values:,} values; the limit is {MAX_RECORDED_VALUES:,}."
            raise Mistake(f"{message} Choose a later layer, or fewer steps", "layer")

    def check_size(self) -> None:
        memory = self.agent.cost(self).memory
        if sum(memory.values()) > MAX_BATCH_BYTES:
            largest = max(memory, key=lambda key: memory[key])
            raise Mistake(
                f"one run would need about {sum(memory.values()) / 1e9:.1f} GB of memory; the limit is "
                f"{MAX_BATCH_BYTES / 1e9:.0f} GB. Most goes to `{largest}`: make it smaller",
                *(() if largest == self.agent.unit else ("agent",)),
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
                cause = (
                    f" (the image was {before} and is now {now})"
                    if before != now and name == "encoder"
                    else ""
                )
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


# The phases of a run so far. The last is the one in training.
History = tuple[Phase, ...]
