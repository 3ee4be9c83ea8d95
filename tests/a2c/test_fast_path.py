"""The kernels against the plain dense network, over rollouts of the real task."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import AIDS, SMALL_A2C, begin, finish, towers_phase

from neuro_repro.agents.a2c.agent import A2c, suits_kernels
from neuro_repro.agents.a2c.dense import DenseA2c, DensePolicy
from neuro_repro.agents.a2c.fast import FastPolicy
from neuro_repro.agents.a2c.module import A2cModule
from neuro_repro.agents.a2c.objective import Objective
from neuro_repro.agents.a2c.parameters import folded, start_state
from neuro_repro.agents.a2c.rollout import collect
from neuro_repro.agents.a2c.stack import StackPolicy
from neuro_repro.spec.phase import Phase
from neuro_repro.streams import stream
from neuro_repro.tasks.batch import EnvBatch, Joined


def assert_matches_dense(phase, steps=60, count=2, seeds=(0,)):
    starts, results = [start_state((phase,), seed, None) for seed in seeds], []
    fast = FastPolicy(phase, steps, count) if suits_kernels(phase) else StackPolicy(phase)
    for policy, dtype in ((fast, torch.float32), (DensePolicy(phase), torch.float64)):
        names, random = [str(i) for i in range(count * len(seeds))], np.random.default_rng(0)
        environments = phase.env.batch(0, names) or Joined([EnvBatch(phase.env, 0, names)])
        state, episode_starts = (
            np.zeros((len(names), phase.agent.state_size), np.float32),
            np.ones(len(names), bool),
        )
        # The second rollout must not use what the first encoded, and carries its state on.
        for scale in (0.9, 1):
            runs = [
                {
                    name: (scale * torch.tensor(start[f"weights/{name}"], dtype=dtype)).requires_grad_()
                    for name in phase.parameter_shapes
                }
                for start in starts
            ]
            policy.begin(runs, state)
            rollout = collect(policy, environments, episode_starts, random.random((steps, len(names))))
            outputs = policy.outputs()
            state, episode_starts = (
                np.vstack([own.last_state for own in outputs]).astype(np.float32),
                rollout.ended[-1],
            )
        # Only a further loss reaches the states and the features.
        checked = ["logits", "values", *["states", "features"] * bool(phase.agent.active_losses)]
        tensors = {f"{name} {run}": getattr(own, name) for run, own in enumerate(outputs) for name in checked}
        sum(
            (x * torch.tensor(random.normal(size=x.shape), dtype=dtype)).sum() for x in tensors.values()
        ).backward()
        assert rollout.ended.any()
        feature = (
            outputs[0].features.mean((0, 1)) if outputs[0].mean_feature is None else outputs[0].mean_feature
        )
        tensors |= {
            f"{name} {run}": weight.grad for run, own in enumerate(runs) for name, weight in own.items()
        }
        results.append({name: x.detach() for name, x in (tensors | {"feature": feature}).items()})
        results[-1] |= {"state": state, "bootstrap_values": rollout.bootstrap_values}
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
    plain, weight, bias = folded(phase.networks, weights, inputs), f"{network}.{weight}", f"{network}.{bias}"
    x = torch.rand(5, weights[weight].shape[1], generator=random)
    standard = (x - inputs[f"{network}.mean"]) / inputs[f"{network}.variance"].sqrt()
    torch.testing.assert_close(
        x @ plain[weight].T + plain[bias], standard @ weights[weight].T + weights[bias]
    )


MAZE = {"kind": "grid", "map": "....\n.#G.", "time_limit": 9}
LINEAR = {"encoder": [{"kind": "linear", "units": 20}, {"kind": "linear", "units": 7}]}


def maze_phase(agent, **schedule):
    return Phase(**{"name": "a", "steps": 512} | schedule, env=MAZE, agent=SMALL_A2C | LINEAR | agent)


@pytest.mark.parametrize("core", ["gru", "lstm", "rnn"])
@pytest.mark.parametrize("core_relu", [False, True])
def test_each_core_on_the_towers_and_in_a_stack(core, core_relu):
    agent = {"core": core, "core_relu": core_relu, "losses": {"negative": {"weight": 1}}}
    assert_matches_dense(towers_phase(agent=agent))
    assert_matches_dense(maze_phase(agent), count=3, seeds=(0, 1))


@pytest.mark.parametrize("make", [towers_phase, maze_phase])
@pytest.mark.parametrize("name", ["positive", "negative"])
def test_the_predictive_losses_are_their_formulas(make, name, monkeypatch):
    phase = make(
        agent={
            "losses": {"positive": {"weight": 1, "horizon": 0.5}, "negative": {"weight": 1}},
            "rollout": 60,
        }
    )
    module, seen, terms = begin((phase,)), [], Objective.terms
    network = DenseA2c(phase, module.plain_weights(0)).double()
    monkeypatch.setattr(Objective, "terms", lambda self, *given: seen.append(given[1]) or terms(self, *given))
    module.objective.weights = [float(term == f"{name}_loss") for term in module.objective.names]
    finish(module, 1)

    (rollout,), run, names = seen, module.runs[0], [f"0/trials/{i}" for i in range(4)]
    environments, frames = phase.env.batch(0, names) or Joined([EnvBatch(phase.env, 0, names)]), []
    for actions in rollout.actions:
        frames.append(environments.frames())
        environments.step(actions)
    z = network(torch.tensor(np.array(frames)), torch.ones(60, 4, dtype=bool), torch.zeros(4, 12).double())[3]
    assert rollout.ended.any()
    step, env = np.divmod(stream(0, "0/transitions/0").permutation(np.flatnonzero(~rollout.ended[:-1])), 4)

    def predicted(step):
        action = torch.eye(phase.env.actions)[rollout.actions[step, env]]
        return z[step, env] + network.prediction(torch.cat([z[step, env], action], 1))

    now, after = z[step, env], z[step + 1, env]
    loss = {
        "positive": (predicted(step) - after - 0.5 * predicted(step + 1).detach()).square().mean(),
        "negative": sum(
            torch.exp(-5 * (now - other).norm(dim=1)).mean() for other in (now.roll(1, 0), after)
        ),
    }[name]
    loss.backward()
    assert module.metrics[f"{name}_loss"] == pytest.approx(loss.item(), rel=1e-4)
    for key, parameter in network.named_parameters():
        expected = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
        np.testing.assert_allclose(
            run.weights[key].grad, expected, atol=1e-3 * float(abs(expected).max()) + 1e-9, err_msg=key
        )
