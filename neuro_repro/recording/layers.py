"""Recording and testing a saved agent of either kind, on any task."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from neuro_repro.agents.a2c import parameters
from neuro_repro.agents.dqn import state
from neuro_repro.recording.dqn import evaluate_on_table, record_states
from neuro_repro.recording.format import Recording
from neuro_repro.recording.play import play_episodes, play_steps
from neuro_repro.spec.gym import Gym
from neuro_repro.spec.towers import Towers
from neuro_repro.training.checkpoint import Checkpoint


def record_layers(
    checkpoint: Checkpoint, layers: Sequence[str], steps: int | None, seed: int, untrained: bool = False
) -> dict[str, Recording]:
    checkpoint = untrained_twin(checkpoint) if untrained else checkpoint
    if steps := checkpoint.phase.recorded_steps(steps):
        return play_steps(checkpoint, layers, steps, seed)
    return {layer: record_states(checkpoint, layer) for layer in layers}


def evaluate(checkpoint: Checkpoint, episodes: range, seed: int) -> list[dict[str, Any]]:
    is_played = isinstance(checkpoint.phase.env, Towers | Gym)
    return (play_episodes if is_played else evaluate_on_table)(checkpoint, episodes, seed)


def untrained_twin(checkpoint: Checkpoint) -> Checkpoint:
    """With the weights that a run which begins with this phase starts from."""
    agent = state if checkpoint.phase.agent.kind == "dqn" else parameters
    return replace(checkpoint, weights=agent.untrained_weights(checkpoint.phase, checkpoint.seed))


def silenced(checkpoint: Checkpoint, layer: str, units: Sequence[int]) -> Checkpoint:
    """A unit without weights and bias gives 0. So does a GRU unit, whose candidate state is then 0."""
    name, sizes = checkpoint.phase.layers[layer]
    weights = dict(checkpoint.weights)
    for key in (key for key in weights if key.startswith(f"{name}.")):
        weights[key] = weights[key].copy()
        weights[key].reshape(len(weights[key]) // sizes.outputs, sizes.outputs, -1)[:, list(units)] = 0
    return replace(checkpoint, weights=weights)
