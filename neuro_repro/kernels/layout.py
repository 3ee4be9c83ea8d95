"""Where each layer's weights lie in a network's flat row, and the way to and from torch's shapes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from neuro_repro.files import Array
from neuro_repro.kernels.simd import padded
from neuro_repro.spec.layers import Layer

DENSE, PATCH, POOL = range(3)
# Columns of `Layout.table`, which is how the kernels read a network.
KIND, INPUTS, OUTPUTS, WEIGHT_ROWS, OFFSET, RELU = range(6)


@dataclass(frozen=True)
class Layout:
    layers: Sequence[Layer]
    table: Array
    size: int

    @classmethod
    def of(cls, layers: Sequence[Layer], reads_pixels: bool) -> "Layout":
        rows, offset = [], 0
        for index, layer in enumerate(layers):
            first = reads_pixels and index == 0
            kind = (
                POOL if layer.kind == "pool" else PATCH if first or layer.is_map or layer.taps > 1 else DENSE
            )
            # Pixels take no gradient, so their weights need no padding.
            width = layer.inputs if first else padded(layer.inputs)
            weight_rows = 0 if kind == POOL else layer.taps * width + 1
            rows.append((kind, padded(layer.inputs), padded(layer.outputs), weight_rows, offset, layer.relu))
            offset += weight_rows * padded(layer.outputs)
        return cls(layers, np.array(rows, np.int64), offset)

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: shape for layer in self.layers for name, shape in layer.parameter_shapes.items()}

    def views(self, flat: Any) -> dict[str, Any]:
        """Each parameter inside an array or tensor [..., size]; a weight as [..., outputs, inputs, taps]."""
        views, lead = {}, flat.shape[:-1]
        for layer, row in zip(self.layers, self.table.tolist(), strict=True):
            if row[KIND] != POOL:
                bias = row[OFFSET] + (row[WEIGHT_ROWS] - 1) * row[OUTPUTS]
                weight = flat[..., row[OFFSET] : bias].reshape(*lead, layer.taps, -1, row[OUTPUTS])
                views[f"{layer.name}.weight"] = weight[..., : layer.inputs, : layer.outputs].swapaxes(-1, -3)
                views[f"{layer.name}.bias"] = flat[..., bias : bias + layer.outputs]
        return views

    def pack(self, parameters: Mapping[str, Array]) -> Array:
        """The padding is zero and gets zero gradients, so it stays zero."""
        flat = np.zeros(self.size, np.float32)
        for name, view in self.views(flat).items():
            view[...] = parameters[name].reshape(view.shape)
        return flat

    def unpack(self, flat: Array) -> dict[str, Array]:
        return {name: view.copy().reshape(self.shapes[name]) for name, view in self.views(flat).items()}
