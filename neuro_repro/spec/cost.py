"""What a phase will take in memory and time, from its settings alone."""

from math import prod

from neuro_repro.spec.base import Mistake
from neuro_repro.spec.phase import Phase

# With Python and torch on top, a worker stays under 2 GB.
MAX_BATCH_BYTES = 1_000_000_000
MAX_CHECKPOINTS = 1000


def _parameters(phase: Phase) -> int:
    return sum(map(prod, phase.parameter_shapes.values()))


def _encoder_numbers(phase: Phase) -> int:
    """A bound on the activations and indices of the distinct patches, where images differ in one pixel."""
    images, field, jump, total = len(phase.env.cells()), 1, 1, 0
    for layer in phase.networks["encoder"]:
        field, jump = field + (max(layer.window) - 1) * jump, jump * layer.stride
        positions = prod(layer.positions)
        rows = positions + images * min(positions, (field // jump + 1) ** 2)
        total += rows * (layer.outputs + 16 + (3 * layer.taps if layer.is_map else 0))
    return total


def run_bytes(phase: Phase) -> dict[str, int]:
    """The memory of one run, by the setting that decides it."""
    agent = phase.agent
    widest = max(layer.outputs for layers in phase.networks.values() for layer in layers if not layer.is_map)
    return {
        # Weights, gradients, two moments, and copies while they are saved or restacked.
        "encoder": 4 * (10 * _parameters(phase) + 3 * _encoder_numbers(phase)),
        "replay_size": 3 * 24 * agent.replay_size,
        "batch_size": 4 * 40 * agent.batch_size * widest,
        "episodes": 3 * 40 * phase.episodes,
    }


def check_size(phase: Phase) -> None:
    parts = run_bytes(phase)
    if sum(parts.values()) > MAX_BATCH_BYTES:
        largest = max(parts, key=lambda key: parts[key])
        raise Mistake(
            f"one run would need about {sum(parts.values()) / 1e9:.1f} GB of memory; the limit is "
            f"{MAX_BATCH_BYTES / 1e9:.0f} GB. Most goes to `{largest}`: reduce it, or shrink the map",
            "agent",
            largest,
        )
    if len(phase.checkpoints) > MAX_CHECKPOINTS:
        raise Mistake(
            f"each run would save {len(phase.checkpoints):,} checkpoints; the limit is {MAX_CHECKPOINTS:,}. "
            "Raise `checkpoint_every`",
            "checkpoint_every",
        )


def step_seconds(phase: Phase, runs: int) -> float:
    """The time of one step of a batch of runs, fitted on one AMD Zen 3 core."""
    learns = "encoder" not in phase.freeze
    encoder = (2.2e-9 * _parameters(phase) + 4e-10 * _encoder_numbers(phase)) if learns else 0
    losses = len(phase.agent.losses.active)
    return 2e-4 * (1 + losses) + runs * (encoder + 1.2e-7 * phase.agent.batch_size * (1 + losses))
