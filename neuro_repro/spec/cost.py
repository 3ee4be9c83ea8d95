"""A phase's memory and time, from its settings. Times were fitted on one AMD Zen 5 core."""

from dataclasses import dataclass
from math import prod

import numpy as np

from neuro_repro.spec.a2c import A2c
from neuro_repro.spec.base import Mistake
from neuro_repro.spec.dqn import Dqn
from neuro_repro.spec.gym import Gym
from neuro_repro.spec.phase import Phase
from neuro_repro.spec.towers import Towers

# With Python and torch on top, a worker stays under 2 GB.
MAX_BATCH_BYTES = 1_000_000_000
MAX_CHECKPOINTS = 1000


@dataclass(frozen=True)
class Cost:
    memory: dict[str, int]  # of one run in bytes, by the setting that decides it
    shared_seconds: float  # of a step, whatever the number of runs in the batch
    run_seconds: float  # of a step, for each run
    useful_batch: int

    @property
    def largest_batch(self) -> int:
        return min(self.useful_batch, MAX_BATCH_BYTES // sum(self.memory.values()))


def cost(phase: Phase) -> Cost:
    parameters = sum(map(prod, phase.parameter_shapes.values()))
    if isinstance(phase.env, Gym):
        return _gym_cost(phase, phase.env, parameters)
    return {"dqn": _dqn_cost, "a2c": _a2c_cost}[phase.agent.kind](phase, parameters)


def _dqn_cost(phase: Phase, parameters: int) -> Cost:
    agent, env = phase.agent_as(Dqn), phase.env
    assert not isinstance(env, Towers | Gym)
    # A bound on the activations and indices of the distinct patches, where images differ in one pixel.
    images, field, jump, numbers = 4 * agent.batch_size if env.kind == "t_maze" else env.states, 1, 1, 0
    for layer in phase.networks["encoder"]:
        field, jump = field + (max(layer.window) - 1) * jump, jump * layer.stride
        positions = prod(layer.positions)
        rows = positions + images * min(positions, (field // jump + 1) ** 2)
        numbers += rows * (layer.outputs + 16 + (3 * layer.taps if layer.is_map else 0))
    widest = max(layer.outputs for layers in phase.networks.values() for layer in layers if not layer.is_map)
    memory = {
        # Weights, gradients, two moments, and copies while they are saved or restacked.
        "encoder": 4 * (10 * parameters + 3 * numbers),
        "latent_size": 4 * env.states * (60 if env.kind == "t_maze" else 60 + 3 * agent.latent_size),
        "replay_size": 3 * 16 * agent.replay_size,
        "batch_size": 4 * 40 * agent.batch_size * widest,
        "episodes": 3 * 40 * phase.length,
    }
    # A table is encoded at every update unless it is frozen; the T-maze's batch always is.
    has_many_patches = env.kind == "corridor" or (env.kind == "grid" and env.pixels == "scrambled")
    encoder = (2.2e-9 if has_many_patches else 1e-9) * parameters + 5e-11 * numbers
    if "encoder" in phase.freeze:
        encoder = 0
    if env.kind == "t_maze":
        encoder = 8e-11 * parameters * agent.batch_size
    terms = 1 + len(agent.losses.active)
    # More runs than this crowd each other out of the CPU's cache.
    useful_batch = 48 if "encoder" in phase.freeze else 24
    return Cost(memory, 1e-4 * terms, encoder + 6e-8 * agent.batch_size * terms, useful_batch)


def _encoder_work(phase: Phase) -> tuple[int, int]:
    """The activations and the multiplications for one image."""
    encoder = phase.networks["encoder"]
    return sum(prod(layer.positions) * layer.outputs for layer in encoder), sum(
        prod(layer.positions) * layer.taps * layer.inputs * layer.outputs for layer in encoder
    )


def _gym_cost(phase: Phase, env: Gym, parameters: int) -> Cost:
    """The environment's own time is unknown, and guessed."""
    agent, (maps, dense) = phase.agent, _encoder_work(phase)
    frame = prod(env.found.shape) * np.dtype(env.found.dtype).itemsize
    activations = 4 * (prod(env.found.shape) + 2 * maps)
    memory = {"encoder": 4 * 12 * parameters}
    if isinstance(agent, Dqn):
        memory |= {
            "replay_size": 3 * (frame + 24) * agent.replay_size,
            "batch_size": 8 * agent.batch_size * activations,
            "episodes": 3 * 40 * phase.length,
        }
        return Cost(memory, 0, 2e-3 + 1e-10 * dense * agent.batch_size, useful_batch=1)
    memory["rollout"] = agent.stride * (2 * frame + activations + 4 * 24 * agent.core_size)
    memory["steps"] = 3 * 120 * phase.length // agent.stride
    return Cost(memory, 0, 2e-4 + 2e-10 * dense + 1e-3 / agent.environments, useful_batch=1)


def _a2c_cost(phase: Phase, parameters: int) -> Cost:
    agent = phase.agent_as(A2c)
    maps, dense = _encoder_work(phase)
    # About one patch in fifty is distinct; the buffers allow for twice that, and their gradients.
    per_step = 4 * (maps // 12 + 24 * agent.core_size + 6 * sum(agent.head_layers)) + 2000
    memory = {
        "encoder": 4 * 12 * parameters,
        "rollout": agent.stride * per_step,
        "steps": 3 * 120 * phase.length // agent.stride,
    }
    return Cost(memory, 0, 9e-13 * dense + 1.7e-11 * parameters + 1e-4 / agent.environments, useful_batch=1)


def check_size(phase: Phase) -> None:
    memory = cost(phase).memory
    if sum(memory.values()) > MAX_BATCH_BYTES:
        largest = max(memory, key=lambda key: memory[key])
        raise Mistake(
            f"one run would need about {sum(memory.values()) / 1e9:.1f} GB of memory; the limit is "
            f"{MAX_BATCH_BYTES / 1e9:.0f} GB. Most goes to `{largest}`: make it smaller",
            *(() if largest == phase.agent.unit else ("agent",)),
            largest,
        )
    if len(phase.checkpoints) > MAX_CHECKPOINTS:
        raise Mistake(
            f"each run would save {len(phase.checkpoints):,} checkpoints; the limit is {MAX_CHECKPOINTS:,}. "
            "Raise `checkpoint_every`",
            "checkpoint_every",
        )
