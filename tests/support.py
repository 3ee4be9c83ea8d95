"""Small phases, and training them in this process."""

import time
from types import SimpleNamespace

import numpy as np
import torch
from pytorch_lightning import Trainer
from pytorch_lightning.strategies import SingleDeviceStrategy

from neuro_repro.spec.phase import Phase
from neuro_repro.training.store import Entry
from neuro_repro.training.trainer import make_trainer, process_group

ROOM = "######\n#....#\n#....#\n#..G.#\n#....#\n######"
OTHER_ROOM = "######\n#G...#\n###..#\n#....#\n#....#\n######"
PREDICTIVE = {"positive": {"weight": 0.3, "horizon": 0.5}, "negative": {"weight": 0.2}}


def phase(env=None, agent=None, **schedule):
    return Phase(
        **{"name": "test", "episodes": 6, **schedule},
        env=env if "kind" in (env or {}) else {"kind": "grid", "map": ROOM, **(env or {})},
        agent={"kind": "dqn", "batch_size": 8, **(agent or {})},
    )


def begin(history, seeds=(0,), before=None):
    module = history[-1].agent.module(history[-1].env)
    states = {seed: module.start(history, seed, before and before.outcomes[seed].state) for seed in seeds}
    return module(history, states)


def finish(module, training_steps=None):
    """Each seed's latest weights, and its outcome."""
    make_trainer("cpu", module.phase.processes, limit_train_batches=training_steps).fit(module)
    weights = {seed: weights for (seed, _), weights in module.checkpoints.items()}
    return SimpleNamespace(weights=weights, outcomes=module.outcomes)


def train(*phases, seeds=(0,)):
    """What `finish` gives for each phase."""
    notebooks = [None]
    for depth in range(1, len(phases) + 1):
        notebooks.append(finish(begin(phases[:depth], seeds, notebooks[-1])))
    return notebooks[1:]


def assert_same(first, second):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_array_equal(first[name], second[name], name)


SHORT_CORRIDOR = {"kind": "towers", "length": 20, "min_towers": 0, "max_towers": 2, "time_limit": 50}
SMALL_ENCODER = [{"kind": "conv", "channels": 5, "kernel": 12, "stride": 8}, {"kind": "linear", "units": 10}]
SMALL_A2C = {
    "kind": "a2c",
    "encoder": SMALL_ENCODER,
    "core_size": 12,
    "head_layers": [7],
    "environments": 4,
    "rollout": 32,
}
AIDS = {
    "learning_rate": 1e-3,
    "standardise": 0.1,
    "gradient_clip": 0.5,
    "rate_decay": 0.5,
    "balance_weight": 0.3,
    "entropy_weight": 0.01,
    "initial": {"encoder_gain": 2.45, "forward_bias": 2, "memory_span": [1, 50]},
}


def towers_phase(env=None, agent=None, **schedule):
    return Phase(
        **{"name": "test", "steps": 512, **schedule},
        env=SHORT_CORRIDOR | (env or {}),
        agent=SMALL_A2C | (agent or {}),
    )


def train_as_rank(rank, meeting, phase):
    with process_group(rank, phase.agent.ranks, meeting, "cpu"):
        agent = begin((phase,))
        notebook = finish(agent)
    return {
        "weights": notebook.weights[0],
        "outcome": notebook.outcomes[0],
        "towers": agent.runs[0].environments.state()["towers"],
    }


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_midway(out):
    """Whether a run in this output folder has saved some of a phase."""
    return any(entry.about() and not entry.is_finished() for entry in map(Entry, out.glob(".store/*/[0-9]*")))


def train_on_the_device(settings, seeds):
    """It stops after one of Lightning's steps, and goes on from the state that it saves."""
    import pretend_gpu

    pretend_gpu.operations.clear()
    module, outcomes = begin((settings,), seeds), {}
    for steps in (1, None):
        strategy = SingleDeviceStrategy(pretend_gpu.DEVICE, pretend_gpu.PretendAccelerator())
        Trainer(strategy=strategy, barebones=True, max_epochs=1, limit_train_batches=steps).fit(module)
        outcomes |= module.outcomes
        if not module.remaining():
            break
        module = type(module)((settings,), module.states())
    return outcomes, set(pretend_gpu.operations)


def mix_devices():
    import pretend_gpu

    return torch.ones(2, device=pretend_gpu.DEVICE) + torch.ones(2)
