"""A run's state at the start of a phase: what is carried over and what is new."""

from dataclasses import replace
from typing import Any

import numpy as np

from neuro_repro.agents.dense import initial_weights
from neuro_repro.agents.dqn.experience import COUNTERS, NEXT_STATE, STATE, STORED, STREAMS, Runs
from neuro_repro.envs.tabular import Task
from neuro_repro.envs.tasks import make_task
from neuro_repro.files import Arrays
from neuro_repro.kernels.layout import Layout
from neuro_repro.spec.dqn import Dqn
from neuro_repro.spec.phase import History, Phase
from neuro_repro.streams import stream

OPTIMISER = ("means", "squares", "adam_steps")


def layouts(phase: Phase) -> dict[str, Layout]:
    return {
        name: Layout.of(layers, reads_pixels=name == "encoder") for name, layers in phase.networks.items()
    }


def task_with_remembered_states(history: History, seed: int) -> Task:
    """The phase's task. A replay kept from other mazes still shows their states, which follow its own."""
    *earlier, phase = history
    if not earlier or not phase.keeps_replay_of(earlier[-1]):
        return make_task(phase.env, seed)
    before = task_with_remembered_states(tuple(earlier), seed)
    if phase.env == earlier[-1].env:
        return before
    task = make_task(phase.env, seed)
    names = ("images", "successors", "rewards", "ends", "points")
    tables: dict[str, Any] = {
        name: np.concatenate([getattr(task, name), getattr(before, name)]) for name in names
    }
    return replace(task, **tables)


def start_state(history: History, seed: int, previous: Arrays | None) -> Arrays:
    phase, number = history[-1], len(history) - 1
    agent = phase.agent_as(Dqn)
    state: Arrays = {}
    for name, layout in layouts(phase).items():
        if previous is None or name in phase.reset:
            weights = initial_weights(layout.layers, stream(seed, f"{number}/weights/{name}"))
            state[f"{name}.weights"] = layout.pack(weights)
        else:
            state[f"{name}.weights"] = previous[f"{name}.weights"]
        if previous is None or name in phase.reset or "optimiser" in phase.reset:
            state |= {f"{name}.{part}": np.zeros(layout.size, np.float32) for part in ("means", "squares")}
            state[f"{name}.adam_steps"] = np.zeros((), np.int64)
        else:
            state |= {f"{name}.{part}": previous[f"{name}.{part}"] for part in OPTIMISER}

    losses = len(agent.losses.active)
    runs = Runs(
        counters=np.zeros(COUNTERS, np.int64),
        streams=np.array(
            [stream(seed, f"{number}/{name}").bit_generator.random_raw() for name in STREAMS], np.uint64
        ),
        replay=np.zeros((agent.replay_size, 4), np.int32),
        target_values=np.zeros(task_with_remembered_states(history, seed).rewards.shape, np.float32),
        steps=np.zeros(phase.length, np.int64),
        scores=np.zeros(phase.length),
        losses=np.zeros((phase.length, losses), np.float32),
        loss_sums=np.zeros(losses),
    )
    if previous is not None and phase.keeps_replay_of(history[-2]):
        stored, held = previous["counters"][STORED], previous["replay"]
        kept = held[np.arange(max(0, stored - min(len(held), len(runs.replay))), stored) % len(held)]
        kept[:, [STATE, NEXT_STATE]] += len(runs.target_values) - len(previous["target_values"])
        runs.replay[: len(kept)], runs.counters[STORED] = kept, len(kept)
    return state | runs._asdict()
