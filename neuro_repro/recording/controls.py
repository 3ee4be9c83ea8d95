"""Altered copies of a saved agent."""

from collections.abc import Sequence
from dataclasses import replace

from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.streams import stream


def untrained_twin(checkpoint: Checkpoint) -> Checkpoint:
    """With the weights that a run which begins with this phase starts from."""
    phase = checkpoint.phase
    weights = phase.agent.module(phase.env).untrained_weights(phase, checkpoint.seed)
    return replace(checkpoint, weights=weights)


def shuffled(checkpoint: Checkpoint, layer: str) -> Checkpoint:
    """With each array of weights in the layer's own network shuffled."""
    network = checkpoint.phase.layers[layer][0].partition(".")[0]
    weights = {
        name: stream(checkpoint.seed, f"shuffled/{name}").permuted(array)
        for name, array in checkpoint.weights.items()
        if name.startswith(f"{network}.")
    }
    return replace(checkpoint, weights=checkpoint.weights | weights)


def silenced(checkpoint: Checkpoint, layer: str, units: Sequence[int]) -> Checkpoint:
    """A unit without weights and bias gives 0. So does a GRU unit, whose candidate state is then 0."""
    name, sizes = checkpoint.phase.layers[layer]
    weights = dict(checkpoint.weights)
    for key in (key for key in weights if key.startswith(f"{name}.")):
        weights[key] = weights[key].copy()
        weights[key].reshape(len(weights[key]) // sizes.outputs, sizes.outputs, -1)[:, list(units)] = 0
    return replace(checkpoint, weights=weights)
