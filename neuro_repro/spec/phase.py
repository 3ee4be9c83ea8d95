"""One phase of a run, with all of its settings resolved, and the checks between phases."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from neuro_repro.spec.base import Count, Mistake, Name, Settings
from neuro_repro.spec.dqn import Dqn
from neuro_repro.spec.grid import Grid
from neuro_repro.spec.layers import Layer

Agent = Annotated[Dqn, Field(discriminator="kind")]
Env = Annotated[Grid, Field(discriminator="kind")]
Network = Literal["encoder", "value", "prediction"]


class Schedule(Settings):
    """What a phase says besides its agent and environment. None of it carries over to the next."""

    name: Name
    """The phase's name in tables and figures."""
    episodes: Annotated[Count, Field(le=1_000_000)]
    """Training episodes. They are numbered from 0."""
    freeze: tuple[Network, ...] = ()
    """Networks that do not learn in this phase."""
    reset: tuple[Network | Literal["optimiser", "replay"], ...] = ()
    """What starts afresh in this phase."""
    keep: tuple[Literal["replay"], ...] = ()
    """The replay is emptied when the environment changes, unless it is named here."""
    checkpoint_every: Count | None = 50
    """The weights are saved after every episode whose number is a multiple of this, and after the last."""


class Phase(Schedule):
    agent: Agent
    """The agent and how it learns."""
    env: Env
    """The task."""

    @model_validator(mode="after")
    def _is_consistent(self) -> "Phase":
        if both := set(self.keep) & set(self.reset):
            raise Mistake(f"`{both.pop()}` is both kept and reset; choose one", "keep")
        try:
            self.agent.networks(self.env.image_shape, self.env.actions)
        except ValueError as error:
            own = "encoder" in self.agent.model_fields_set
            raise Mistake(str(error), *(("agent", "encoder") if own else ("env", "map"))) from None
        return self

    @property
    def networks(self) -> dict[str, list[Layer]]:
        return self.agent.networks(self.env.image_shape, self.env.actions)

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
        """The episodes after which the weights are saved."""
        last = self.episodes - 1
        return [*(range(0, last, self.checkpoint_every) if self.checkpoint_every else ()), last]

    def keeps_replay_of(self, previous: "Phase") -> bool:
        return "replay" in self.keep or (self.env == previous.env and "replay" not in self.reset)

    def check_follows(self, previous: "Phase") -> None:
        before, now = ("x".join(map(str, phase.env.image_shape)) for phase in (previous, self))
        resized = before != now
        for name, layers in self.networks.items():
            if layers != previous.networks[name] and name not in self.reset:
                cause = f" (the image was {before} and is now {now})" if resized and name == "encoder" else ""
                raise Mistake(
                    f"the {name} network of `{previous.name}` does not fit `{self.name}`{cause}. "
                    f"Keep its sizes, or add `{name}` to this phase's `reset`",
                    "env" if cause else "agent",
                )
        if resized and self.keeps_replay_of(previous):
            raise Mistake(
                f"a replay of {before} images cannot be kept for {now}; remove it from `keep`", "keep"
            )


# The phases of a run so far. The last is the one in training.
History = tuple[Phase, ...]
