"""The layers of an encoder as a spec names them, and their shapes on a given image."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Annotated, cast

from pydantic import Field

from neuro_repro.spec.base import Count
from neuro_repro.spec.kinds import AnyKind, Kind
from neuro_repro.spec.task import Task

Width = Annotated[Count, Field(le=1024)]


class LayerKind(Kind):
    home = "layers"

    @classmethod
    def built_in(cls) -> dict[str, str]:  # type: ignore[override]
        return dict.fromkeys(("conv", "pool", "linear"), __name__)


class Windowed(LayerKind):
    pad: bool = False
    """Whether the last row and column are repeated to fill a last window. Otherwise, as in torch, what does
    not fill one is dropped."""


class Conv(Windowed):
    """A square convolution, then ReLU."""

    channels: Width
    """Output channels."""
    kernel: Count
    """Side of the kernel, in pixels."""
    stride: Count = 1
    """Step between two positions of the kernel."""


class Pool(Windowed):
    """The maximum over squares that do not overlap."""

    kernel: Count = 2
    """Side of each square."""


class Linear(LayerKind):
    """A fully connected layer, then ReLU."""

    units: Width
    """Output units."""


EncoderLayer = Annotated[LayerKind, AnyKind()]


# Mnih et al. (2015)
LARGE_ENCODER = (
    *(Conv(channels=n, kernel=k, stride=s) for n, k, s in ((32, 8, 4), (64, 4, 2), (64, 3, 1))),
    Linear(units=512),
)
VECTOR_ENCODER, LARGE_SIDE = (Linear(units=64),), 80
GATES = {"rnn": 1, "gru": 3, "lstm": 4}


def default_encoder(papers: Sequence[EncoderLayer], task: Task) -> list[EncoderLayer]:
    """The paper's where it suits the observations, and padded so that it sees every pixel."""
    layers = LARGE_ENCODER if min(task.image_shape) >= LARGE_SIDE else papers
    layers = VECTOR_ENCODER if task.image_shape == (1, 1) else layers
    return [
        layer.model_copy(update={"pad": True}) if isinstance(layer, Windowed) else layer for layer in layers
    ]


@dataclass(frozen=True)
class Layer:
    """A layer with its sizes worked out. A linear layer's window is the whole map below it."""

    name: str
    kind: str
    inputs: int
    outputs: int
    window: tuple[int, int] = (1, 1)
    stride: int = 1
    positions: tuple[int, int] = (1, 1)
    relu: bool = True

    @property
    def taps(self) -> int:
        return prod(self.window)

    @property
    def gates(self) -> int:
        """Of a recurrent layer; otherwise 0."""
        return GATES.get(self.kind, 0)

    @property
    def is_map(self) -> bool:
        return self.kind in ("conv", "pool")

    def padding(self, rows: int, columns: int) -> tuple[int, int]:
        """The rows and columns that its windows need beyond an input of this size."""
        down, across = (
            (count - 1) * self.stride + side for count, side in zip(self.positions, self.window, strict=True)
        )
        return max(0, down - rows), max(0, across - columns)

    @property
    def parameter_shapes(self) -> dict[str, tuple[int, ...]]:
        """As torch.nn has them."""
        if self.kind == "pool":
            return {}
        if self.gates:
            shapes = {"weight_ih": (self.inputs,), "weight_hh": (self.outputs,), "bias_ih": (), "bias_hh": ()}
            return {
                f"{self.name}.{name}": (self.gates * self.outputs, *shape) for name, shape in shapes.items()
            }
        fan_in = (self.inputs, *self.window) if self.is_map else (self.inputs * self.taps,)
        return {f"{self.name}.weight": (self.outputs, *fan_in), f"{self.name}.bias": (self.outputs,)}


def size_encoder(layers: Sequence[EncoderLayer], image: tuple[int, int, int]) -> list[Layer]:
    """`image` is channels, rows and columns. Layers are named by kind and count: conv1, conv2, pool1."""
    sized: list[Layer] = []
    channels, positions = image[0], image[1:]
    if layers and isinstance(layers[0], Pool):
        raise ValueError("an encoder cannot begin with a pool layer; put a conv layer first")
    for layer in cast(Sequence[Conv | Pool | Linear], layers):
        name = f"{layer.kind}{1 + sum(other.kind == layer.kind for other in sized)}"
        if isinstance(layer, Linear):
            sized.append(Layer(name, layer.kind, channels, layer.units, positions))
        elif sized and not sized[-1].is_map:
            raise ValueError(f"{name} follows a linear layer; put conv and pool layers first")
        elif layer.kernel > min(positions) and not layer.pad:
            raise ValueError(
                f"an image of {image[1]}x{image[2]} is too small for the encoder: {name} has a kernel of "
                f"{layer.kernel} and gets {positions[0]}x{positions[1]}; "
                "give that layer `pad: true`, or shorten `encoder`"
            )
        else:
            outputs, stride = (
                (layer.channels, layer.stride) if isinstance(layer, Conv) else (channels, layer.kernel)
            )
            spare = stride - 1 if layer.pad else 0
            rows, columns = (max(0, side - layer.kernel + spare) // stride + 1 for side in positions)
            window = (layer.kernel, layer.kernel)
            relu = layer.kind == "conv"
            sized.append(Layer(name, layer.kind, channels, outputs, window, stride, (rows, columns), relu))
        channels, positions = sized[-1].outputs, sized[-1].positions
    return sized


def size_head(inputs: int, hidden: Sequence[int], outputs: int) -> list[Layer]:
    widths = [inputs, *hidden]
    layers = [Layer(f"linear{i + 1}", "linear", widths[i], units) for i, units in enumerate(hidden)]
    return [*layers, Layer("output", "linear", widths[-1], outputs, relu=False)]


def encoder_work(layers: Sequence[Layer]) -> tuple[int, int]:
    """The activations and the multiplications for one image."""
    sizes = [prod(layer.positions) * layer.outputs for layer in layers]
    products = (size * layer.taps * layer.inputs for size, layer in zip(sizes, layers, strict=True))
    return sum(sizes), sum(products)
