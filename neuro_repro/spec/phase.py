"""One phase of a run, with all of its settings resolved, and the checks between phases."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, model_validator

from neuro_repro.spec.a2c import A2c
from neuro_repro.spec.base import Count, Mistake, Name, Settings
from neuro_repro.spec.dqn import Dqn
from neuro_repro.spec.explain import suggest
from neuro_repro.spec.grid import Grid
from neuro_repro.spec.gym import Gym
from neuro_repro.spec.gym_scores import check_scorable
from neuro_repro.spec.layers import Layer
from neuro_repro.spec.towers import Towers
from neuro_repro.spec.tracks import Corridor, Ring, TMaze

Kind = TypeVar("Kind")


def _narrowed(settings: Settings, kind: type[Kind]) -> Kind:
    if not isinstance(settings, kind):
        raise TypeError(f"expected {kind.__name__}, not {type(settings).__name__}")
    return settings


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
    agent: Annotated[Dqn | A2c, Field(discriminator="kind")]
    """The agent and how it learns."""
    env: Annotated[Grid | Ring | TMaze | Corridor | Towers | Gym, Field(discriminator="kind")]
    """The task."""

    @model_validator(mode="after")
    def _is_consistent(self) -> "Phase":
        agent = self.agent
        if self.env.kind not in agent.tasks:
            raise Mistake(
                f"a {agent.kind} agent cannot learn `{self.env.kind}`; use {' or '.join(agent.tasks)}",
                "env",
                "kind",
            )
        for unit in ("episodes", "steps"):
            if unit != agent.unit and getattr(self, unit):
                raise Mistake(
                    f"a {agent.kind} agent's phase is measured in `{agent.unit}`; write that instead", unit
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
                        f"a {agent.kind} agent has no `{part}` to {key}. {suggest(part, choices)}",
                        key,
                    )
        if isinstance(self.env, Gym):
            for key in ("at_goal", "sampling", "balance_weight"):
                if key in (fields := type(agent).model_fields) and getattr(agent, key) != fields[key].default:
                    raise Mistake("this is for the papers' own tasks only; remove it", "agent", key)
        if agent.ranks > 1 and set(self.freeze) == set(self.networks):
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
        return self.agent.networks(self.image, self.env.actions, self.env.kind)

    @property
    def image(self) -> tuple[int, int, int]:
        """Channels, rows and columns."""
        return self.env.channels if isinstance(self.env, Gym) else 1, *self.env.image_shape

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
    def checkpoints(self) -> list[int]:
        """The episodes, or numbers of steps, after which the weights are saved."""
        return self.agent.checkpoints(self.length, self.checkpoint_every)

    @property
    def essentials(self) -> dict[str, Any]:
        """What decides the results. Defaults are left out, so that a new setting changes no stored file."""
        return self.model_dump(mode="json", exclude={"name"}, exclude_defaults=True)

    def recorded_steps(self, asked: int | None) -> int | None:
        """None stands for each state once, which suits the tasks that have few."""
        return asked or (None if isinstance(self.env, Grid | Ring | Corridor) else 10_000)

    def agent_as(self, kind: type[Kind]) -> Kind:
        """For code that serves one kind of agent."""
        return _narrowed(self.agent, kind)

    def env_as(self, kind: type[Kind]) -> Kind:
        return _narrowed(self.env, kind)

    def keeps_replay_of(self, previous: "Phase") -> bool:
        return "replay" in self.keep or (self.env == previous.env and "replay" not in self.reset)

    def check_scorable(self) -> None:
        """Before training only, so that every stored agent still opens."""
        env = self.env
        if isinstance(env, Gym):
            check_scorable(env)
        if isinstance(env, Towers) and env.rewards.wrong > env.rewards.correct:
            other = "fewer" if env.rule == "more" else "more"
            message = f"`wrong` pays more than `correct`. To reverse the task, write `rule: {other}` instead"
            raise Mistake(message, "env", "rewards")
        if isinstance(env, Towers) and max(env.rewards.overturn, env.rewards.back_wall) > 0:
            raise Mistake(
                "paying for a mistake makes it better never to choose; write 0 or less", "env", "rewards"
            )
        if isinstance(env, Corridor) and env.wrong_lick > 0:
            raise Mistake("a lick that is scored as wrong must not pay; write 0 or less", "env", "wrong_lick")

    def check_follows(self, previous: "Phase") -> None:
        if self.agent.kind != previous.agent.kind:
            raise Mistake(f"a run keeps one kind of agent; write `{previous.agent.kind}`", "agent", "kind")
        before, now = ("x".join(map(str, phase.env.image_shape)) for phase in (previous, self))
        resized = before != now
        for name, layers in self.networks.items():
            if layers != previous.networks.get(name, layers) and name not in self.reset:
                cause = f" (the image was {before} and is now {now})" if resized and name == "encoder" else ""
                raise Mistake(
                    f"the {name} network of `{previous.name}` does not fit `{self.name}`{cause}. "
                    f"Keep its sizes, or add `{name}` to this phase's `reset`",
                    "env" if cause else "agent",
                )
        if not resized and isinstance(self.env, Grid) and isinstance(previous.env, Grid):
            self.env.check_follows(previous.env)
        if isinstance(self.env, Gym) and isinstance(previous.env, Gym):
            resized |= self.env.found != previous.env.found or self.env.divisor != previous.env.divisor
        if (resized or self.env.kind != previous.env.kind) and self.keeps_replay_of(previous):
            raise Mistake(
                "a replay cannot be kept for another kind or size of task; remove it from `keep`", "keep"
            )


# The phases of a run so far. The last is the one in training.
History = tuple[Phase, ...]
