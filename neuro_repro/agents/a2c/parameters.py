"""What the A2C learns, how it starts, and how it becomes the weights of the plain network.

Each network's first layer learns on (input - mean) / deviation. That is affine, so `folded` gives
the plain network's weights exactly, and both forms of the network need know nothing of it.
"""

from collections.abc import Mapping

import numpy as np
from torch import Tensor

from neuro_repro.agents.a2c.agent import A2c
from neuro_repro.agents.dense import initial_weights
from neuro_repro.files import Arrays
from neuro_repro.spec.layers import Layer
from neuro_repro.spec.phase import History, Phase
from neuro_repro.streams import stream

VARIANCE_FLOOR = 1e-5
MOMENTS = ("step", "exp_avg", "exp_avg_sq")  # Adam's


def _new_network(phase: Phase, name: str, random: np.random.Generator) -> Arrays:
    agent = phase.agent_as(A2c)
    layers, initial = phase.networks[name], agent.initial
    weights = initial_weights(layers, random)
    if name == "encoder":
        weights |= {key: array * initial.encoder_gain for key, array in weights.items() if "weight" in key}
    if name == "actor":
        weights["output.weight"] *= initial.actor_gain
        weights["output.bias"] *= initial.actor_gain
        weights["output.bias"][0] += initial.forward_bias
    if name == "core" and initial.memory_span:
        # With an update or forget gate of sigmoid(log s), a unit keeps its state for about s steps.
        units = round(initial.memory_share * agent.core_size)
        spans = random.uniform(min(initial.memory_span), max(initial.memory_span), units)
        gates = weights[f"{agent.core}.bias_ih"].reshape(layers[0].gates, -1)
        gates[1, :units] = np.log(spans)
        if agent.core == "lstm":  # Its input gate is apart (Tallec & Ollivier 2018).
            gates[0, :units] = -np.log(spans)
    mean, deviation = phase.env.pixel_statistics if name == "encoder" and agent.standardise else (0, 1)
    return _network_state(name, layers[0].inputs, weights, mean, deviation)


def _network_state(name: str, inputs: int, weights: Arrays, mean: float = 0, deviation: float = 1) -> Arrays:
    return {f"weights/{name}.{key}": array for key, array in weights.items()} | {
        f"inputs/{name}.mean": np.full(inputs, mean, np.float32),
        f"inputs/{name}.variance": np.full(inputs, deviation**2, np.float32),
        f"inputs/{name}.count": np.zeros((), np.float32),
    }


def start_state(history: History, seed: int, previous: Arrays | None) -> Arrays:
    """Names are GROUP/NETWORK.REST. A phase's own progress is added once it has made some."""
    phase = history[-1]
    state: Arrays = {}
    groups = "weights", "inputs", *(() if "optimiser" in phase.reset else MOMENTS)
    for name in phase.networks:
        if previous is None or f"inputs/{name}.count" not in previous or name in phase.reset:
            state |= _new_network(phase, name, stream(seed, f"{len(history) - 1}/weights/{name}"))
        else:
            prefixes = tuple(f"{kept}/{name}." for kept in groups)
            state |= {key: array for key, array in previous.items() if key.startswith(prefixes)}
            if name != "encoder" and not state[f"inputs/{name}.count"]:  # See `unfold`.
                state[f"inputs/{name}.learned_unscaled"] = np.ones((), bool)
    return state


def state_from(phase: Phase, weights: Arrays) -> Arrays:
    state: Arrays = {}
    for name, layers in phase.networks.items():
        if own := {key.partition(".")[2]: a for key, a in weights.items() if key.startswith(f"{name}.")}:
            state |= _network_state(name, layers[0].inputs, own)
    return state


def _first_keys(name: str, layer: Layer) -> tuple[str, str]:
    weight = f"{name}.{next(iter(layer.parameter_shapes))}"
    return weight, weight.replace("weight", "bias")


def folded(
    networks: Mapping[str, list[Layer]], weights: Mapping[str, Tensor], inputs: Mapping[str, Tensor]
) -> dict[str, Tensor]:
    plain = dict(weights)
    for name, (layer, *_) in networks.items():
        weight_key, bias_key = _first_keys(name, layer)
        scale = inputs[f"{name}.variance"].rsqrt()[:, None]
        weight = weights[weight_key].reshape(-1, layer.inputs, layer.taps) * scale
        plain[weight_key] = weight.reshape(weights[weight_key].shape)
        plain[bias_key] = weights[bias_key] - (weight * inputs[f"{name}.mean"][:, None]).sum((1, 2))
    return plain


def unfold(name: str, layer: Layer, weights: Mapping[str, Tensor], inputs: Mapping[str, Tensor]) -> None:
    """Rescales a layer that learned on raw inputs when its first statistics arrive, so its output stays."""
    weight, bias = (weights[key] for key in _first_keys(name, layer))
    bias += (weight * inputs[f"{name}.mean"]).sum(1)
    weight /= inputs[f"{name}.variance"].rsqrt()


def group(state: Arrays, name: str) -> Arrays:
    return {key.removeprefix(f"{name}/"): array for key, array in state.items() if key.startswith(f"{name}/")}


def track(
    inputs: Mapping[str, Tensor], name: str, rate: float, pace: float, mean: Tensor, variance: Tensor | None
) -> None:
    """Moves a network's input statistics towards a rollout's. The first rollouts count equally."""
    inputs[f"{name}.count"].add_(1)
    rate = pace * max(rate, 1 / inputs[f"{name}.count"].item())
    inputs[f"{name}.mean"].lerp_(mean, rate)
    if variance is not None:
        spread = variance + (mean - inputs[f"{name}.mean"]).square() + VARIANCE_FLOOR
        inputs[f"{name}.variance"].lerp_(spread, rate)
