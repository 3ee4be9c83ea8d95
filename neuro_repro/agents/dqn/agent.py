"""The double DQN with predictive auxiliary losses of Fang & Stachenfeld."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, model_validator

from neuro_repro.agents.dqn.cost import frames_cost, tabular_cost
from neuro_repro.files import Arrays
from neuro_repro.spec.agent import Actor, Agent, Cost
from neuro_repro.spec.base import Count, Mistake, Share
from neuro_repro.spec.layers import (
    Conv,
    EncoderLayer,
    Layer,
    Linear,
    Pool,
    Width,
    default_encoder,
    size_encoder,
    size_head,
)
from neuro_repro.spec.losses import Loss, LossSet, NegativeLoss, PluginLoss, PositiveLoss
from neuro_repro.spec.phase import Phase
from neuro_repro.spec.task import Task

PAPER_ENCODER = Conv(channels=16, kernel=2), Conv(channels=32, kernel=2), Pool(), Linear(units=32)


class ValueLoss(Loss):
    """The squared double-DQN temporal-difference error."""


class DqnLoss(PluginLoss):
    @classmethod
    def built_in(cls) -> tuple[str, ...]:
        return tuple(Losses.model_fields)

    @abstractmethod
    def terms(self, batch: Any, networks: Any, head: Callable[[Any, Any], Any]) -> Any:
        """A tensor [runs, batch, ...], whose mean for each run is the loss. Call `head(latent, action)`."""


class Losses(LossSet):
    """A DQN minimises the weighted sum of these. `null` removes one."""

    plugin_base = DqnLoss

    value: ValueLoss | None = ValueLoss(weight=1)
    """Trains the value network and the encoder."""
    positive: PositiveLoss | None = None
    """Trains the prediction network and the encoder."""
    negative: NegativeLoss | None = None
    """Trains the encoder."""


class Dqn(Agent):
    """Fang & Stachenfeld's agent. Sizes and rates default to theirs, endings to the textbook's."""

    main_layer = "latent"
    aliases: ClassVar[dict[str, str]] = {"latent": "encoder.output", "prediction": "prediction.output"}
    memories = ("optimiser", "replay")
    acting_networks = ("encoder", "value")
    is_memoryless = can_be_exposed = True
    caption = (
        "The encoder's output is the latent state. Both heads take it through a ReLU; the prediction "
        "network also takes the action, and its output is added to the latent state."
    )

    encoder: Annotated[tuple[EncoderLayer, ...], Field(max_length=16)] | None = None
    """The encoder's hidden layers. A linear layer without ReLU follows them and gives the latent state.
    The default is the paper's, with `pad`: 2 x 2 convolutions of 16 and 32 channels, a pool, and 32 units.
    Vectors get 64 units, and images of 80 x 80 or more the encoder of Mnih et al. (2015)."""
    latent_size: Width = 10
    """Units in the latent state."""
    value_layers: tuple[Width, ...] = Field((16,), max_length=16)
    """Units in each hidden layer of the value network."""
    prediction_layers: tuple[Width, ...] = Field((16,), max_length=16)
    """Units in each hidden layer of the prediction network."""
    losses: Losses = Losses()
    """What is minimised. Without auxiliary losses the agent is model-free."""
    learning_rate: float = Field(1e-4, gt=0, le=1)
    """Adam's rate."""
    encoder_clip: float | None = Field(None, gt=0)
    """A gradient of the encoder that is longer than this is shortened to it."""
    discount: float = Field(0.9, ge=0, le=1)
    """The discount on future reward."""
    epsilon: Share = 1.0
    """The chance of a random action in training. Tests are always greedy."""
    batch_size: Annotated[Count, Field(ge=2, le=4096)] = 64
    """Transitions in an update. One update follows each step, once the replay holds this many."""
    replay_size: Annotated[Count, Field(le=10_000_000)] = 20_000
    """Transitions that the replay holds; the oldest go first."""
    target_every: Annotated[Count, Field(le=10**12)] = 1000
    """Updates between copies to the target network."""
    test_episodes: Annotated[Count, Field(le=10_000)] = 10
    """Greedy episodes from random starts behind each score."""
    at_goal: Literal["stop", "bootstrap", "bootstrap_from_start"] = "stop"
    """`stop`: nothing follows a goal. The paper's code values what follows: with `bootstrap` the image after
    the ending, as in its corridor, and with `bootstrap_from_start` the episode's first, as in its mazes."""
    sampling: Literal["single", "adjacent"] = "single"
    """`single`: all losses see the same transitions. `adjacent`: the positive loss sees the one stored
    before each, even across episodes, as in the paper's code."""

    @model_validator(mode="after")
    def _can_learn(self) -> "Dqn":
        if self.replay_size < self.batch_size:
            raise ValueError(
                f"a replay_size of {self.replay_size} never fills a batch of {self.batch_size}; raise it"
            )
        if not self.losses.active:
            raise ValueError("every loss is off; give one a weight above 0")
        return self

    def check_task(self, task: Task) -> None:
        for key in ("at_goal", "sampling"):
            if not task.states and getattr(self, key) != Dqn.model_fields[key].default:
                raise Mistake("this is for the first paper's own tasks only; remove it", "agent", key)

    def networks(self, task: Task) -> dict[str, list[Layer]]:
        image, actions = (task.channels, *task.image_shape), task.actions
        encoder = default_encoder(PAPER_ENCODER, task) if self.encoder is None else self.encoder
        *hidden, last = size_encoder([*encoder, Linear(units=self.latent_size)], image)
        return {
            "encoder": [*hidden, replace(last, name="output", relu=False)],
            "value": size_head(self.latent_size, self.value_layers, actions),
            "prediction": size_head(self.latent_size + actions, self.prediction_layers, self.latent_size),
            **{
                f"{name}_head": size_head(self.latent_size + actions, loss.head[:-1], loss.head[-1])
                for name, loss in self.losses.own.items()
                if loss.head
            },
        }

    def cost(self, phase: Phase) -> Cost:
        return tabular_cost(phase) if phase.env.states else frames_cost(phase)

    def replay_settings(self) -> tuple[Any, ...] | None:
        return (self.replay_size, self.at_goal, self.sampling) if self.epsilon == 1 else None

    def module(self, task: Task) -> Any:
        from neuro_repro.agents.dqn import frames_module, tabular_module

        return tabular_module.TabularDqnModule if task.states else frames_module.FramesDqnModule

    def actor(self, phase: Phase, weights: Arrays, layers: Sequence[str]) -> Actor:
        from neuro_repro.agents.dqn.actor import DqnActor

        return DqnActor(phase, weights, layers)

    def network(self, phase: Phase, weights: Arrays) -> Any:
        from neuro_repro.agents.dqn.dense import DenseDqn

        return DenseDqn(phase, weights)
