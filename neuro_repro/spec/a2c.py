"""Settings of the advantage actor-critic with a GRU."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from neuro_repro.spec.base import Count, Mistake, Settings, Share
from neuro_repro.spec.layers import Conv, Layer, Linear, Width, size_encoder, size_head, with_padding
from neuro_repro.spec.losses import OwnLoss

Factor = Annotated[float, Field(gt=0, le=1000)]
Span = Annotated[float, Field(ge=1, le=1e6)]
ConvOrLinear = Annotated[Conv | Linear, Field(discriminator="kind")]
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
    """For the GRU."""
    actor: Factor = 1.0
    """For the actor."""
    critic: Factor = 1.0
    """For the critic."""


class Initial(Settings):
    """Changes to torch's default initial weights."""

    encoder_gain: Factor = 1.0
    """A factor on the encoder's weights. 2.45 keeps the size of a signal through a ReLU layer."""
    actor_gain: Factor = 1.0
    """A factor on the actor's last layer. A small one starts the policy out independent of its input."""
    forward_bias: float = Field(0.0, ge=-10, le=10)
    """Added to the logit of walking forward."""
    memory_span: tuple[Span, Span] | None = None
    """GRU units start with time constants drawn uniformly between these numbers of steps."""
    memory_share: Share = 1.0
    """The share of units that get a `memory_span`. The others keep the default, about two steps."""


class A2c(Settings):
    """Mochizuki-Freeman et al.'s agent. The defaults are theirs wherever the paper gives one."""

    unit: ClassVar[str] = "steps"
    tasks: ClassVar[tuple[str, ...]] = ("towers", "gymnasium")
    main_layer: ClassVar[str] = "core"
    memories: ClassVar[tuple[str, ...]] = ("optimiser",)

    kind: Literal["a2c"] = "a2c"
    """The kind of agent."""
    encoder: Annotated[tuple[ConvOrLinear, ...], Field(min_length=1, max_length=16)] | None = None
    """The encoder's layers, the last of them linear. The default is the paper's: 64, 32 and 64 channels
    with kernels 8, 2 and 3 and strides 2, 1 and 2, then 180 units. On other tasks it has `pad`."""
    core_size: Width = 180
    """Units in the GRU."""
    core_relu: bool = False
    """Whether a ReLU stands between the GRU and the heads. Recordings are of the state before it."""
    head_layers: tuple[Width, ...] = Field((180,), max_length=16)
    """Units in each hidden layer of the actor, and of the critic."""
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
    losses: SkipJsonSchema[dict[str, OwnLoss]] = Field(default_factory=dict)
    initial: Initial = Initial()
    """How the weights start."""
    standardise: Share = 0.0
    """Above 0, each network learns on standardised inputs, whose running statistics move at this rate
    each update. Saved weights have the scaling folded in."""

    @model_validator(mode="after")
    def _is_consistent(self) -> "A2c":
        if self.encoder and self.encoder[-1].kind != "linear":
            raise Mistake("the encoder must end with a linear layer; add one", "encoder")
        if self.environments % self.ranks:
            raise Mistake(
                f"{self.environments} environments cannot be shared equally by {self.ranks} ranks; "
                "change one",
                "ranks",
            )
        return self

    @property
    def stride(self) -> int:
        """Steps in an update."""
        return self.environments * self.rollout

    @property
    def aliases(self) -> dict[str, str]:
        linears = sum(layer.kind == "linear" for layer in self.encoder or PAPER_ENCODER)
        return {"encoder": f"encoder.linear{linears}", "core": "core.gru"}

    @property
    def active_losses(self) -> dict[str, OwnLoss]:
        """Those from a plug-in."""
        return {name: loss for name, loss in self.losses.items() if loss.weight}

    def checkpoints(self, steps: int, every: int | None) -> list[int]:
        """Numbered by the steps taken, which are rounded up to whole updates."""
        last = -(-steps // self.stride) * self.stride
        spacing = -(-(every or last) // self.stride) * self.stride
        return [*range(spacing, last, spacing), last]

    def networks(self, image: tuple[int, int, int], actions: int, task: str) -> dict[str, list[Layer]]:
        default = PAPER_ENCODER if task == "towers" else with_padding(PAPER_ENCODER)
        encoder = size_encoder(self.encoder or default, image)
        return {
            "encoder": encoder,
            "core": [Layer("gru", "gru", encoder[-1].outputs, self.core_size, relu=False)],
            "actor": size_head(self.core_size, self.head_layers, actions),
            "critic": size_head(self.core_size, self.head_layers, 1),
        }
