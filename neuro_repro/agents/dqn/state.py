"""A run's state at the start of a phase: what is carried over and what is new."""

from dataclasses import replace
from typing import Any

import numpy as np

from neuro_repro.agents.dense import initial_weights
from neuro_repro.agents.dqn.agent import Dqn
from neuro_repro.agents.dqn.experience import COUNTERS, NEXT_STATE, STATE, STORED, STREAMS, TESTED, Runs
from neuro_repro.files import Array, Arrays
from neuro_repro.kernels.layout import Layout
from neuro_repro.spec.phase import History, Phase
from neuro_repro.streams import stream
from neuro_repro.tasks.tabular import Mdp

OPTIMISER = ("means", "squares", "adam_steps")


def layouts(phase: Phase) -> dict[str, Layout]:
    return {
        name: Layout.of(layers, reads_pixels=name == "encoder") for name, layers in phase.networks.items()
    }


def mdp_with_remembered_states(history: History, seed: int) -> Mdp:
    """The phase's task. A replay kept from other mazes still shows their states, which follow its own."""
    *earlier, phase = history
    if not earlier or not phase.keeps_replay_of(earlier[-1]):
        return phase.env.mdp(seed)
    before = mdp_with_remembered_states(tuple(earlier), seed)
    if phase.env == earlier[-1].env:
        return before
    mdp = phase.env.mdp(seed)
    names = ("images", "successors", "rewards", "ends", "points")
    tables: Any = {name: np.concatenate([getattr(mdp, name), getattr(before, name)]) for name in names}
    return replace(mdp, **tables)


def weights_of(networks: dict[str, Layout], state: Arrays) -> Arrays:
    """As `DenseDqn` names them."""
    return {
        f"{network}.{name}": array
        for network, layout in networks.items()
        for name, array in layout.unpack(state[f"{network}.weights"]).items()
    }


def kept_slots(stored: int, capacity: int, new_capacity: int) -> Array:
    """Those of a ring that fit into another, oldest first."""
    return np.arange(max(0, stored - min(capacity, new_capacity)), stored) % capacity


def state_from(phase: Phase, weights: Arrays) -> Arrays:
    state: Arrays = {}
    for name, layout in layouts(phase).items():
        if own := {key.partition(".")[2]: a for key, a in weights.items() if key.startswith(f"{name}.")}:
            state[f"{name}.weights"] = layout.pack(own)
    return state


def network_state(history: History, seed: int, previous: Arrays | None) -> Arrays:
    phase, number, previous = history[-1], len(history) - 1, previous or {}
    state: Arrays = {}
    for name, layout in layouts(phase).items():
        is_new = f"{name}.weights" not in previous or name in phase.reset
        if is_new:
            weights = initial_weights(layout.layers, stream(seed, f"{number}/weights/{name}"))
            state[f"{name}.weights"] = layout.pack(weights)
        else:
            state[f"{name}.weights"] = previous[f"{name}.weights"]
        if is_new or "optimiser" in phase.reset or f"{name}.means" not in previous:
            state |= {f"{name}.{part}": np.zeros(layout.size, np.float32) for part in ("means", "squares")}
            state[f"{name}.adam_steps"] = np.zeros((), np.int64)
        else:
            state |= {f"{name}.{part}": previous[f"{name}.{part}"] for part in OPTIMISER}
    return state


def start_state(history: History, seed: int, previous: Arrays | None) -> Arrays:
    phase, number = history[-1], len(history) - 1
    agent = phase.agent_as(Dqn)
    losses = len(agent.losses.active)
    runs = Runs(
        counters=np.zeros(COUNTERS, np.int64),
        streams=np.array(
            [stream(seed, f"{number}/{name}").bit_generator.random_raw() for name in STREAMS], np.uint64
        ),
        replay=np.zeros((agent.replay_size, 4), np.int32),
        target_values=np.zeros(mdp_with_remembered_states(history, seed).rewards.shape, np.float32),
        steps=np.zeros(phase.length, np.int64),
        tests=np.zeros((phase.length, len(TESTED))),
        losses=np.zeros((phase.length, losses), np.float32),
        loss_sums=np.zeros(losses),
    )
    if previous is not None and history[:-1] and phase.keeps_replay_of(history[-2]):
        stored, held = previous["counters"][STORED], previous["replay"]
        kept = held[kept_slots(stored, len(held), len(runs.replay))]
        kept[:, [STATE, NEXT_STATE]] += len(runs.target_values) - len(previous["target_values"])
        runs.replay[: len(kept)], runs.counters[STORED] = kept, len(kept)
    return network_state(history, seed, previous) | runs._asdict()
