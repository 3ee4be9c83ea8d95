"""Small phases, and training them in this process."""

import numpy as np

from neuro_repro.agents.dqn.module import DqnModule
from neuro_repro.spec.phase import Phase

ROOM = "######\n#....#\n#....#\n#..G.#\n#....#\n######"
OTHER_ROOM = "######\n#G...#\n###..#\n#....#\n#....#\n######"
PREDICTIVE = {"positive": {"weight": 0.3, "horizon": 0.5}, "negative": {"weight": 0.2}}


def phase(env=None, agent=None, **schedule):
    return Phase(
        **{"name": "test", "episodes": 6, **schedule},
        env={"kind": "grid", "map": ROOM, **(env or {})},
        agent={"kind": "dqn", "batch_size": 8, **(agent or {})},
    )


class Notebook:
    """A journal in memory."""

    def __init__(self):
        self.weights, self.outcomes = {}, {}

    def checkpoint(self, seed, _number, weights):
        self.weights[seed] = weights

    def finish(self, seed, outcome):
        self.outcomes[seed] = outcome


def begin(history, seeds=(0,), before=None, module=DqnModule):
    states = {seed: module.start(history, seed, before and before.outcomes[seed].state) for seed in seeds}
    return module(history, states, Notebook())


def finish(agent):
    while agent.remaining():
        agent.training_step()
    return agent.journal


def train(*phases, seeds=(0,), module=DqnModule):
    """The notebook of each phase."""
    notebooks = [None]
    for depth in range(1, len(phases) + 1):
        notebooks.append(finish(begin(phases[:depth], seeds, notebooks[-1], module)))
    return notebooks[1:]


def assert_same(first, second):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_array_equal(first[name], second[name], name)
