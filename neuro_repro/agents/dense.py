"""The networks as plain torch.nn modules, and their initial weights."""

from collections import OrderedDict
from collections.abc import Sequence
from math import sqrt
from typing import Any

import numpy as np
import numpy.typing as npt
import torch
from torch import nn

from neuro_repro.files import Arrays
from neuro_repro.spec.layers import Layer


class Linear(nn.Linear):
    """With the ReLU inside, so that a layer's name stands for its activity."""

    def __init__(self, layer: Layer) -> None:
        super().__init__(layer.inputs * layer.taps, layer.outputs, device="meta")
        self.relu = layer.relu

    def forward(self, x: Any) -> Any:
        y = super().forward(x.flatten(1))
        return y.relu() if self.relu else y


class Conv(nn.Conv2d):
    def __init__(self, layer: Layer) -> None:
        super().__init__(layer.inputs, layer.outputs, layer.window, layer.stride, device="meta")
        self._layer = layer

    def forward(self, x: Any) -> Any:
        return super().forward(_padded(x, self._layer)).relu()


class Pool(nn.MaxPool2d):
    def __init__(self, layer: Layer) -> None:
        super().__init__(layer.window)
        self._layer = layer

    def forward(self, x: Any) -> Any:
        return super().forward(_padded(x, self._layer))


def _padded(x: Any, layer: Layer) -> Any:
    rows, columns = layer.padding(*x.shape[-2:])
    return nn.functional.pad(x, (0, columns, 0, rows), "replicate") if rows or columns else x


def sequential(layers: Sequence[Layer]) -> nn.Sequential:
    """Without values yet, so no global generator is drawn from: see `load_weights`."""
    kinds = {"linear": Linear, "conv": Conv, "pool": Pool}
    return nn.Sequential(OrderedDict((layer.name, kinds[layer.kind](layer)) for layer in layers))


def load_weights(module: nn.Module, weights: Arrays) -> None:
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()}, assign=True)


def initial_weights(
    layers: Sequence[Layer], random: np.random.Generator
) -> dict[str, npt.NDArray[np.float32]]:
    """torch's default distribution: uniform within one over the root of the fan-in."""
    weights = {}
    for layer in layers:
        bound = 1 / sqrt(layer.outputs if layer.gates else layer.inputs * layer.taps)
        for name, shape in layer.parameter_shapes.items():
            weights[name] = random.uniform(-bound, bound, shape).astype(np.float32)
    return weights
