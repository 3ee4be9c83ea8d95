"""A run's bits depend on its settings and its seed alone."""

import copy
import random

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import PREDICTIVE, assert_same, begin, finish, phase, train

from neuro_repro.agents.dqn.tabular_module import TabularDqnModule


def assert_same_run(first, second, seed):
    assert_same(first.outcomes[seed].state, second.outcomes[seed].state)
    assert_same(first.outcomes[seed].log, second.outcomes[seed].log)


@settings(max_examples=12)
@given(
    latent=st.sampled_from([1, 2, 4, 10, 14, 17]),
    batch=st.sampled_from([2, 5, 21, 64]),
    epsilon=st.sampled_from([0.5, 1]),
    sampling=st.sampled_from(["single", "adjacent"]),
)
def test_alone_or_in_a_batch(latent, batch, epsilon, sampling):
    agent = {"latent_size": latent, "batch_size": batch, "epsilon": epsilon, "sampling": sampling}
    settings = phase({"pixels": "scrambled", "time_limit": 40}, {**agent, "losses": PREDICTIVE})
    (sixteen,) = train(settings, seeds=range(16))
    for seeds in ([7], [15, 2, 9]):
        (fewer,) = train(settings, seeds=seeds)
        for seed in seeds:
            assert_same_run(sixteen, fewer, seed)


@pytest.mark.parametrize("depth", [1, 2])
def test_resumed_or_not_and_beside_a_seed_that_starts_afresh(depth):
    history = (
        phase(
            agent={"losses": PREDICTIVE, "epsilon": 0.7, "target_every": 70, "replay_size": 90}, episodes=25
        ),
    ) * depth
    *before, whole = [None, *train(*history, seeds=(0, 1))]
    stopped = begin(history, (0,), before[-1])
    finish(stopped, 1)
    assert stopped.remaining() > 0
    states = stopped.states() | begin(history, (1,), before[-1]).states()
    resumed = finish(TabularDqnModule(history, states))
    for seed in (0, 1):
        assert_same_run(whole, resumed, seed)


def test_the_t_maze_alone_in_a_batch_and_resumed():
    history = (
        phase(
            {"kind": "t_maze", "memory": 2, "time_limit": 70},
            {"losses": PREDICTIVE, "epsilon": 0.5, "target_every": 90},
        ),
    )
    stopped = begin(history, (1,))
    finish(stopped, 1)
    assert_same_run(
        train(*history, seeds=(0, 1, 2))[0], finish(TabularDqnModule(history, stopped.states())), 1
    )


def test_no_global_generator_is_used():
    def generators():
        return random.getstate(), np.random.get_state()[1:3][1], torch.get_rng_state().tolist()  # noqa: NPY002

    before = generators()
    train(phase(agent={"losses": PREDICTIVE}))
    assert generators() == before


@pytest.mark.parametrize(
    "env", [None, {"kind": "t_maze", "memory": 1, "time_limit": 20}], ids=["grid", "t_maze"]
)
def test_a_diverged_run_finishes_and_leaves_its_batch_mates_alone(env):
    history = (phase(env, {"losses": PREDICTIVE, "epsilon": 0.5, "encoder_clip": 1}, episodes=3),)
    healthy = begin(history, (0, 1, 2))
    states = copy.deepcopy(healthy.states())
    states[1]["encoder.weights"][:] = np.nan
    spoilt, healthy = finish(type(healthy)(history, states)), finish(healthy)
    assert np.isnan(spoilt.weights[1]["encoder.output.bias"]).all()
    assert np.isfinite(spoilt.outcomes[1].log["score"]).all()
    for seed in (0, 2):
        assert_same(spoilt.outcomes[seed].state, healthy.outcomes[seed].state)
