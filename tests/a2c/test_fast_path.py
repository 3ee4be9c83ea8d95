"""The kernels against the plain dense network, over rollouts of the real task."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import AIDS, towers_phase

from neuro_repro.agents.a2c.agent import A2c
from neuro_repro.agents.a2c.dense import DenseA2c, DensePolicy
from neuro_repro.agents.a2c.fast import FastPolicy
from neuro_repro.agents.a2c.module import A2cModule
from neuro_repro.agents.a2c.parameters import folded, start_state
from neuro_repro.agents.a2c.rollout import collect
from neuro_repro.streams import stream
from neuro_repro.tasks.towers.batch import TowersBatch


def assert_matches_dense(phase, steps=60, count=2):
    start = start_state((phase,), 0, None)
    results = []
    for policy, dtype in (
        (FastPolicy(phase, steps, count), torch.float32),
        (DensePolicy(phase), torch.float64),
    ):
        environments = TowersBatch(phase.env, [stream(0, str(i)) for i in range(count)])
        random = np.random.default_rng(0)
        state = np.zeros((count, phase.agent.core_size), np.float32)
        episode_starts = np.ones(count, bool)
        for scale in (
            0.9,
            1,
        ):  # The second rollout must not use what the first encoded, and carries its state on.
            weights = {
                name: (scale * torch.tensor(start[f"weights/{name}"], dtype=dtype)).requires_grad_()
                for name in phase.parameter_shapes
            }
            policy.begin(weights, state)
            rollout = collect(policy, environments, episode_starts, random.random((steps, count)))
            logits, values, states, feature = policy.outputs()
            state, episode_starts = states[-1].float().numpy().copy(), rollout.ended[-1]
        sum(
            (output * torch.tensor(random.normal(size=output.shape), dtype=dtype)).sum()
            for output in (logits, values)
        ).backward()
        assert rollout.ended.any()
        results.append(
            {
                "logits": logits.detach(),
                "values": values.detach(),
                "states": states,
                "feature": feature,
                "bootstrap_values": rollout.bootstrap_values,
            }
        )
        results[-1] |= {name: weight.grad for name, weight in weights.items()}
    fast, dense = results
    for name, expected in dense.items():
        np.testing.assert_allclose(
            fast[name], expected, atol=1e-4 * float(abs(expected).max()) + 1e-7, err_msg=name
        )


@pytest.mark.parametrize("choices", [{"initial": AIDS["initial"]}, {"core_relu": True}])
def test_the_papers_network(choices):
    paper = A2c().model_dump(include={"encoder", "core_size", "head_layers"})
    phase = towers_phase(agent=paper | choices)
    assert sum(np.prod(shape) for shape in phase.parameter_shapes.values()) == 1_951_304
    assert_matches_dense(phase)


widths = st.integers(2, 20)
convs = st.fixed_dictionaries(
    {
        "kind": st.just("conv"),
        "channels": widths,
        "kernel": st.integers(1, 10),
        "stride": st.integers(2, 3),
        "pad": st.booleans(),
    }
)
linears = st.fixed_dictionaries({"kind": st.just("linear"), "units": widths})


@settings(max_examples=15)
@given(
    maps=st.lists(convs, max_size=2),
    tail=st.lists(linears, min_size=1, max_size=2),
    core=widths,
    hidden=st.lists(widths, max_size=2),
    core_relu=st.booleans(),
)
def test_any_layers(maps, tail, core, hidden, core_relu):
    agent = {"encoder": maps + tail, "core_size": core, "head_layers": hidden, "initial": AIDS["initial"]}
    assert_matches_dense(towers_phase(agent=agent | {"core_relu": core_relu}))


@pytest.mark.parametrize("core_relu", [False, True])
def test_the_relu_after_the_core_changes_what_the_heads_get_and_not_the_state(core_relu):
    phase = towers_phase(agent={"core_relu": core_relu})
    network = DenseA2c(phase, A2cModule.untrained_weights(phase, 0))
    frames = torch.randint(256, (6, 2, 60, 60), generator=torch.Generator().manual_seed(0))
    logits, values, states, _ = network(frames, torch.zeros(6, 2, dtype=bool), torch.zeros(2, 12))
    assert (states < 0).any()
    readout = (states.clamp(min=0) if core_relu else states).flatten(0, 1)
    torch.testing.assert_close(logits.flatten(0, 1), network.actor(readout))
    torch.testing.assert_close(values.flatten(), network.critic(readout)[:, 0])


@pytest.mark.parametrize(
    ("network", "weight", "bias"),
    [("actor", "linear1.weight", "linear1.bias"), ("core", "gru.weight_ih", "gru.bias_ih")],
)
def test_folding_equals_standardising_the_input(network, weight, bias):
    phase, random = towers_phase(), torch.Generator().manual_seed(0)
    state = start_state((phase,), 0, None)
    weights = {name: torch.tensor(state[f"weights/{name}"]) for name in phase.parameter_shapes}
    inputs = {
        key[7:]: torch.rand(a.shape, generator=random) + 0.1
        for key, a in state.items()
        if key.startswith("inputs/")
    }
    plain, weight, bias = folded(phase, weights, inputs), f"{network}.{weight}", f"{network}.{bias}"
    x = torch.rand(5, weights[weight].shape[1], generator=random)
    standard = (x - inputs[f"{network}.mean"]) / inputs[f"{network}.variance"].sqrt()
    torch.testing.assert_close(
        x @ plain[weight].T + plain[bias], standard @ weights[weight].T + weights[bias]
    )
