"""An encoder for frames that arrive a few at a time."""

from collections.abc import Sequence

import numpy as np

from neuro_repro.files import Array
from neuro_repro.kernels.compiling import kernel
from neuro_repro.kernels.distinct import Numbering, padded_for
from neuro_repro.kernels.matrix import scatter_rows
from neuro_repro.kernels.simd import LANES
from neuro_repro.kernels.stream_layers import MapLayer, StreamLayer, in_order
from neuro_repro.spec.layers import Layer


class StreamEncoder:
    """Encodes uint8 frames. Until `clear`, no frame and no patch of any layer is computed twice."""

    def __init__(self, layers: Sequence[Layer], image: tuple[int, int]) -> None:
        first = self._first = layers[0]
        self._sizes = layers
        # Pixels are compared eight at a time, as 64-bit words.
        self._words = -(-first.window[1] // 8)
        self._frames = Numbering((1, image[0] * image[1] // 8), (1, 1), np.uint64)
        self._numberings = [Numbering((first.window[0], self._words), (first.stride, self._words), np.uint64)]
        self._numberings += [Numbering(layer.window, (layer.stride, layer.stride)) for layer in layers[1:]]
        kinds = [MapLayer if i and not x.is_map and x.taps > 1 else StreamLayer for i, x in enumerate(layers)]
        self.layers = [kind(layer.outputs, layer.relu) for kind, layer in zip(kinds, layers, strict=True)]
        self._image, self._rows = image, np.empty(0, np.int32)

    @property
    def frames_seen(self) -> int:
        return self._frames.count

    def clear(self) -> None:
        for numbering in (self._frames, *self._numberings):
            numbering.clear()
        self._rows = self._rows[:0]

    def encode(self, frames: Array) -> Array:
        """Returns each frame's row in the output of every linear layer."""
        known = self._frames.count
        numbers = self._frames.number(frames.reshape(len(frames), 1, -1).view(np.uint64)).ravel()
        if self._frames.count > known:
            unseen = self._frames.windows[known:].view(np.uint8).reshape(-1, *self._image)
            first = self._first
            grids = _strips(padded_for(first, unseen), first.window[1], first.stride, self._words)
            for index, (numbering, layer) in enumerate(zip(self._numberings, self.layers, strict=True)):
                done = numbering.count
                grids = numbering.number(padded_for(self._sizes[index], grids) if index else grids)
                layer.forward(*self._inputs(index, done), done)
            self._rows = np.concatenate([self._rows, grids.ravel()])
        return self._rows[numbers]

    def _inputs(self, index: int, first: int) -> tuple[Array, Array]:
        windows = self._numberings[index].windows[first:]
        if index:
            return self.layers[index - 1].y, windows
        return _pixels(windows.view(np.uint8), *self._first.window), in_order(len(windows))

    def zero_gradient(self) -> Array:
        return self.layers[-1].zero_gradient(self._numberings[-1].count)

    def backward(self, lowest: int, rows: Array, dbelow: Array) -> list[Array]:
        """The weights' gradients from layer `lowest` up. `dbelow` is for `rows` of the top's input."""
        gradients = []
        for index in range(len(self.layers) - 1, lowest - 1, -1):
            x, windows = self._inputs(index, 0)
            dx = x[:0]
            if index > lowest:
                dx = self.layers[index - 1].zero_gradient(self._numberings[index - 1].count)
            if index == len(self.layers) - 1 > lowest:
                scatter_rows(dbelow, rows, dx)
            gradients.append(self.layers[index].backward(x, windows, dx))
        return gradients[::-1]


@kernel
def _strips(frames: Array, width: int, stride: int, words: int) -> Array:
    """Each row of each patch as `words` words."""
    across = (frames.shape[2] - width) // stride + 1
    strips = np.zeros((len(frames), frames.shape[1], across * words), np.uint64)
    pixels = strips.view(np.uint8)
    for frame in range(len(frames)):
        for row in range(frames.shape[1]):
            for strip in range(across):
                source, target = np.uint64(strip * stride), np.uint64(strip * words * 8)
                for pixel in range(np.uint64(width)):
                    pixels[frame, row, target + pixel] = frames[frame, row, source + pixel]
    return strips


@kernel
def _pixels(strips: Array, height: int, width: int) -> Array:
    """Patches as rows of numbers from 0 to 1."""
    patches = np.zeros((len(strips), -(-height * width // LANES) * LANES), np.float32)
    pitch = strips.shape[1] // height
    for patch in range(len(strips)):
        for row in range(height):
            source, target = np.uint64(row * pitch), np.uint64(row * width)
            for pixel in range(np.uint64(width)):
                patches[patch, target + pixel] = strips[patch, source + pixel] * np.float32(1 / 255)
    return patches
