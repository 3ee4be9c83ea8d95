"""The advantage actor-critic of Mochizuki-Freeman et al., with a recurrent core."""

from abc import abstractmethod
from collections.abc import Sequence
from math import prod
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, model_validator

from neuro_repro.files import Arrays
from neuro_repro.spec.agent import Actor, Agent, Cost
from neuro_repro.spec.base import Count, Mistake, Settings, Share
from neuro_repro.spec.layers import (
    VECTOR_ENCODER,
    Conv,
    EncoderLayer,
    Layer,
    Linear,
    Width,
    default_encoder,
    encoder_work,
    size_encoder,
    size_head,
)
from neuro_repro.spec.losses import LossSet, NegativeLoss, PluginLoss, PositiveLoss
from neuro_repro.spec.phase import Phase
from neuro_repro.spec.task import Task

OPENING_UPDATES, MOST_STACKED = 5, 16
Factor = Annotated[float, Field(gt=0, le=1000)]
Span = Annotated[float, Field(ge=1, le=1e6)]
PAPER_ENCODER = (
    Conv(channels=64, kernel=8, stride=2),
    Conv(channels=32, kernel=2),
    Conv(channels=64, kernel=3, stride=2),
    Linear(units=180),
)


class RateFactors(Settings):
    """Each network learns at `learning_rate` times its factor."""

    encoder: Factor = 1.0
    """For the encoder."""
    core: Factor = 1.0
    """For the recurrent core."""
    actor: Factor = 1.0
    """For the actor."""
    critic: Factor = 1.0
    """For the critic."""
    prediction: Factor = 1.0
    """For the positive loss's network."""


class Initial(Settings):
    """Changes to torch's default initial weights."""

    encoder_gain: Factor = 1.0
    """A factor on the encoder's weights. 2.45 keeps the size of a signal through a ReLU layer."""
    actor_gain: Factor = 1.0
    """A factor on the actor's last layer. A small one starts the policy out independent of its input."""
    forward_bias: float = Field(0.0, ge=-10, le=10)
    """Added to the logit of the first action, which in the towers task walks forward."""
    memory_span: tuple[Span, Span] | None = None
    """GRU or LSTM units start with time constants drawn uniformly between these numbers of steps."""
    memory_share: Share = 1.0
    """The share of units that get a `memory_span`. The others keep the default, about two steps."""


class A2cLoss(PluginLoss):
    @classmethod
    def built_in(cls) -> tuple[str, ...]:
        return "policy", "value", "balance", *A2cLosses.model_fields

    @abstractmethod
    def terms(self, steps: Any) -> Any:
        """A tensor whose mean is the loss."""


class A2cLosses(LossSet):
    """Losses beside the A2C's own. They are the DQN's, on the encoder's output."""

    plugin_base = A2cLoss

    positive: PositiveLoss | None = None
    """Trains the prediction network and the encoder."""
    negative: NegativeLoss | None = None
    """Trains the encoder."""


class A2c(Agent):
    """Mochizuki-Freeman et al.'s agent. The defaults are theirs wherever the paper gives one."""

    kind = "a2c"
    units = ("steps",)
    main_layer = "core"
    memories = ("optimiser",)
    acting_networks = ("encoder", "core", "actor")
    caption = "The actor gives a logit for each action, and the critic the state's value."

    encoder: Annotated[tuple[EncoderLayer, ...], Field(min_length=1, max_length=16)] | None = None
    """The encoder's layers, the last of them linear. The default is the paper's: 64, 32 and 64 channels
    with kernels 8, 2 and 3 and strides 2, 1 and 2, then 180 units. On other images it has `pad`.
    Vectors and mazes get 64 units, and images of 80 x 80 or more the encoder of Mnih et al. (2015)."""
    core: Literal["gru", "lstm", "rnn"] = "gru"
    """The recurrent layer. `rnn` is Elman's, with tanh."""
    core_size: Width = 180
    """Units in the core."""
    core_relu: bool = False
    """Whether a ReLU stands between the core and the heads. Recordings are of the state before it."""
    head_layers: tuple[Width, ...] = Field((180,), max_length=16)
    """Units in each hidden layer of the actor, and of the critic."""
    prediction_layers: tuple[Width, ...] = Field((16,), max_length=16)
    """Units in each hidden layer of the positive loss's network."""
    environments: Annotated[Count, Field(le=1024)] = 20
    """Environments that run side by side."""
    rollout: Count = 256
    """Steps in each environment between updates. Gradients flow back through all of them."""
    ranks: Annotated[Count, Field(le=64)] = 1
    """Processes, or GPUs, among which DDP divides the environments."""
    learning_rate: float = Field(5e-5, gt=0, le=1)
    """Adam's rate."""
    rate_factors: RateFactors = RateFactors()
    """Slower or faster learning for single networks."""
    rate_decay: Share = 0.0
    """The last share of the phase, over which the rate falls in a line to 0."""
    adam_beta1: float = Field(0.9, ge=0, lt=1)
    """Adam's momentum."""
    adam_beta2: float = Field(0.999, gt=0, lt=1)
    """How slowly Adam forgets the size of gradients."""
    gradient_clip: float | None = Field(None, gt=0)
    """A gradient longer than this is shortened to it."""
    discount: Share = 0.99
    """The discount on future reward."""
    gae_lambda: Share = 0.95
    """The lambda of generalised advantage estimation."""
    value_weight: float = Field(0.5, ge=0)
    """The factor on the critic's squared error."""
    detach_value_target: bool = True
    """If false, the critic's loss is the squared advantage with its gradient through every value in it,
    the target's too."""
    entropy_weight: float = Field(0.0, ge=0)
    """The factor on the reward for an uncertain policy."""
    balance_weight: float = Field(0.0, ge=0)
    """The factor on the squared mean of P(right) - P(left) in the arms. It discourages a favourite side."""
    losses: A2cLosses = A2cLosses()
    """Further losses."""
    initial: Initial = Initial()
    """How the weights start."""
    standardise: Share = 0.0
    """Above 0, each network learns on standardised inputs, whose running statistics move at this rate
    each update. Saved weights have the scaling folded in."""

    @model_validator(mode="after")
    def _is_consistent(self) -> "A2c":
        if self.encoder and self.encoder[-1].kind != "linear":
            raise Mistake("the encoder must end with a linear layer; add one", "encoder")
        if any(layer.kind == "pool" for layer in self.encoder or ()):
            raise Mistake("this encoder takes no pool layer; give a conv layer a `stride`", "encoder")
        if self.core == "rnn" and self.initial.memory_span:
            raise Mistake(
                "an `rnn` has no gate that could hold a memory; remove this", "initial", "memory_span"
            )
        if self.rollout < 2 and {"positive", "negative"} & self.losses.active.keys():
            raise Mistake("the predictive losses need successive steps; raise this to 2 or more", "rollout")
        if self.environments % self.ranks:
            raise Mistake(
                f"{self.environments} environments cannot be shared equally by {self.ranks} ranks; "
                "change one",
                "ranks",
            )
        return self

    @property
    def processes(self) -> int:
        return self.ranks

    @property
    def steps_per_update(self) -> int:
        return self.environments * self.rollout

    @property
    def state_size(self) -> int:
        """An LSTM's hidden state is followed by its cell."""
        return self.core_size * (1 + (self.core == "lstm"))

    @property
    def aliases(self) -> dict[str, str]:
        linears = sum(layer.kind == "linear" for layer in self.encoder or PAPER_ENCODER)  # Defaults have one.
        return {"encoder": f"encoder.linear{linears}", "core": f"core.{self.core}"}

    def checkpoints(self, phase: Phase) -> list[int]:
        """Numbered by the steps taken, which are rounded up to whole updates."""
        last = -(-phase.length // self.steps_per_update) * self.steps_per_update
        spacing = -(-(phase.checkpoint_every or last) // self.steps_per_update) * self.steps_per_update
        return [*range(spacing, last, spacing), last]

    def check_task(self, task: Task) -> None:
        if self.balance_weight and not task.turns:
            raise Mistake("this is for a task that ends in a turn; remove it", "agent", "balance_weight")

    def networks(self, task: Task) -> dict[str, list[Layer]]:
        papers = VECTOR_ENCODER if task.states else PAPER_ENCODER
        default = default_encoder(papers, task) if task.needs_every_pixel else papers
        encoder = size_encoder(self.encoder or default, (task.channels, *task.image_shape))
        features = encoder[-1].outputs
        prediction = size_head(features + task.actions, self.prediction_layers, features)
        return {
            "encoder": encoder,
            "core": [Layer(self.core, self.core, features, self.core_size, relu=False)],
            "actor": size_head(self.core_size, self.head_layers, task.actions),
            "critic": size_head(self.core_size, self.head_layers, 1),
            **({"prediction": prediction} if self.losses.positive else {}),
        }

    def cost(self, phase: Phase) -> Cost:
        """Fitted on one AMD Zen 5 core. Off the kernels, the environment's own time is guessed."""
        (activations, products), parameters = encoder_work(phase.networks["encoder"]), phase.parameter_count
        if suits_kernels(phase):
            # About one patch in fifty is distinct; the buffers allow for twice that, and their gradients.
            step_bytes = 4 * (activations // 12 + 6 * sum(self.head_layers)) + 2000
            seconds = 9e-13 * products + 1.7e-11 * parameters + 1e-4 / self.environments
        else:
            step_bytes = prod(phase.image) * (2 * np.dtype(phase.env.dtype).itemsize + 4) + 8 * activations
            seconds = 2e-4 + 2e-10 * products + 1e-3 / self.environments
            if suits_stacking(phase):
                seconds = (
                    1e-5 + 2e-10 * parameters + 1e-3 * (1 + len(self.losses.active)) / self.steps_per_update
                )
        memory = {
            "encoder": 4 * 12 * parameters,
            "rollout": self.steps_per_update * (step_bytes + 4 * 24 * self.core_size),
            "steps": 3 * 120 * phase.length // self.steps_per_update,
        }
        if suits_stacking(phase) and self.ranks == 1:
            return Cost(memory, 2e-4 / self.environments, seconds, MOST_STACKED)
        return Cost(memory, 0, seconds)

    def opening(self, phase: Phase) -> dict[str, Any]:
        steady = self.model_copy(update={"rate_decay": 0.0})  # It decays only at the end of the whole phase.
        return {"steps": OPENING_UPDATES * self.steps_per_update, "agent": steady}

    def module(self, task: Task) -> Any:
        from neuro_repro.agents.a2c.module import A2cModule

        return A2cModule

    def actor(self, phase: Phase, weights: Arrays, layers: Sequence[str]) -> Actor:
        from neuro_repro.agents.a2c.actor import A2cActor

        return A2cActor(phase, weights, layers)

    def network(self, phase: Phase, weights: Arrays) -> Any:
        from neuro_repro.agents.a2c.dense import DenseA2c

        return DenseA2c(phase, weights)


def suits_kernels(phase: Phase) -> bool:
    """They take grey bytes, and pay only where patches recur."""
    return phase.env.has_few_patches and phase.env.dtype == "uint8" and phase.env.channels == 1


def suits_stacking(phase: Phase) -> bool:
    return not suits_kernels(phase) and not any(layer.is_map for layer in phase.networks["encoder"])
