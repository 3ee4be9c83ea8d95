"""A DQN's memory and time, from its settings. Times were fitted on one AMD Zen 5 core."""

from math import prod
from typing import Any

import numpy as np

from neuro_repro.spec.agent import Cost
from neuro_repro.spec.layers import encoder_work
from neuro_repro.spec.phase import Phase


def tabular_cost(phase: Phase) -> Cost:
    agent: Any = phase.agent
    task, parameters = phase.env, phase.parameter_count
    # A bound on the activations and indices of the distinct patches, where images differ in one pixel.
    images, field, jump, numbers = task.states if task.has_few_states else 4 * agent.batch_size, 1, 1, 0
    for layer in phase.networks["encoder"]:
        field, jump = field + (max(layer.window) - 1) * jump, jump * layer.stride
        positions = prod(layer.positions)
        rows = positions + images * min(positions, (field // jump + 1) ** 2)
        numbers += rows * (layer.outputs + 16 + (3 * layer.taps if layer.is_map else 0))
    widest = max(layer.outputs for layers in phase.networks.values() for layer in layers if not layer.is_map)
    memory = {
        # Weights, gradients, two moments, and copies while they are saved or restacked.
        "encoder": 4 * (10 * parameters + 3 * numbers),
        "latent_size": 4 * task.states * (60 + 3 * agent.latent_size * task.has_few_states),
        "replay_size": 3 * 16 * agent.replay_size,
        "batch_size": 4 * 40 * agent.batch_size * widest,
        "episodes": 3 * 40 * phase.length,
    }
    # Few states are all encoded at every update, unless the encoder is frozen; of many, the batch always is.
    is_frozen, terms = "encoder" in phase.freeze, 1 + len(agent.losses.active)
    encoder = 0 if is_frozen else (1e-9 if task.has_few_patches else 2.2e-9) * parameters + 5e-11 * numbers
    if not task.has_few_states:
        encoder = 8e-11 * parameters * agent.batch_size
    useful_batch = 48 if is_frozen else 24  # More runs crowd each other out of the CPU's cache.
    return Cost(memory, 1e-4 * terms, encoder + 6e-8 * agent.batch_size * terms, useful_batch)


def frames_cost(phase: Phase) -> Cost:
    """The environment's own time is unknown, and guessed."""
    agent: Any = phase.agent
    (activations, products), pixels = encoder_work(phase.networks["encoder"]), prod(phase.image)
    memory = {
        "encoder": 4 * 12 * phase.parameter_count,
        "replay_size": 3 * (pixels * np.dtype(phase.env.dtype).itemsize + 24) * agent.replay_size,
        "batch_size": 32 * agent.batch_size * (pixels + 2 * activations),
        "episodes": 3 * 40 * phase.length,
    }
    return Cost(memory, 0, 2e-3 + 1e-10 * products * agent.batch_size)
