"""The kernels against plain torch.nn modules and torch's Adam."""

import numpy as np
import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from pydantic import ValidationError
from support import OTHER_ROOM, PREDICTIVE, begin, finish, phase, train

from neuro_repro.agents.dqn.agent import PAPER_ENCODER
from neuro_repro.agents.dqn.dense import DenseDqn
from neuro_repro.agents.dqn.state import layouts
from neuro_repro.kernels.adam import BETA1, adam_steps
from neuro_repro.kernels.distinct import Numbering
from neuro_repro.kernels.matrix import multiply
from neuro_repro.tasks.grid.task import OPEN_ARENA


def plain_losses(network, images, samples, options):
    """The three losses written a second time, for one run."""
    states, actions, next_actions, rewards, continues, next_values = map(torch.tensor, samples)
    z, z_next = (network.encoder(images[part.long()]) for part in states[0])
    value = network.values(z)[torch.arange(len(z)), actions[0]]
    before, after = (network.encoder(images[part.long()]) for part in states[-1])
    further = network.predict(after, next_actions[-1]).detach() * continues[-1, :, None]
    error = network.predict(before, actions[-1]) - after - options.positive.horizon * further
    previous = z[torch.arange(len(z)) - 1]
    return [
        (value - rewards[0] - continues[0] * next_values[0]).square().mean(),
        error.square().mean(),
        sum(torch.exp(-5 * (z - other).norm(dim=1)).mean() for other in (previous, z_next)),
    ]


def assert_matches_torch(settings, seeds=(0, 1)):
    agent = begin((settings,), seeds)
    agent.act()
    networks = [DenseDqn(settings, agent.plain_weights(run)).double() for run in seeds]
    values, logged = agent.values, agent.runs.loss_sums.copy()
    agent.learn()
    for run, network in enumerate(networks):
        images = torch.tensor(settings.env.mdp(run).images[:, None]).double()
        np.testing.assert_allclose(values[run], network(images).detach(), atol=1e-5)
        losses = plain_losses(
            network, images, [array[..., run, :] for array in agent.samples], settings.agent.losses
        )
        np.testing.assert_allclose(
            agent.runs.loss_sums[run] - logged[run], torch.stack(losses).detach(), rtol=1e-4
        )
        weights = [loss.weight for loss in settings.agent.losses.active.values()]
        sum(weight * loss for weight, loss in zip(weights, losses, strict=True)).backward()
        if settings.agent.encoder_clip:
            assert (
                torch.nn.utils.clip_grad_norm_(network.encoder.parameters(), settings.agent.encoder_clip)
                > settings.agent.encoder_clip
            )
        for name, layout in layouts(settings).items():
            # After one step, Adam's mean is a tenth of the gradient.
            gradients = layout.unpack(agent.stack[f"{name}.means"][run] / (1 - BETA1))
            scale = max(abs(gradient).max() for gradient in gradients.values())
            for key, parameter in network.get_submodule(name).named_parameters():
                np.testing.assert_allclose(
                    gradients[key], parameter.grad, atol=1e-3 * scale + 1e-9, err_msg=key
                )


@pytest.mark.parametrize("pixels", ["plain", "scrambled"])
@pytest.mark.parametrize("sampling", ["single", "adjacent"])
def test_the_papers_network(pixels, sampling):
    env = {"map": OPEN_ARENA, "goal": "random", "pixels": pixels}
    assert_matches_torch(phase(env, {"losses": PREDICTIVE, "batch_size": 64, "sampling": sampling}))


@pytest.mark.parametrize(
    "env", [{"kind": "ring"}, {"kind": "corridor"}, {"kind": "t_maze", "memory": 3}], ids=str
)
@pytest.mark.parametrize(
    "agent", [{"encoder_clip": 1e-3}, {"sampling": "adjacent", "encoder": [{"kind": "linear", "units": 20}]}]
)
def test_the_other_tasks(env, agent):
    assert_matches_torch(phase(env, {"losses": PREDICTIVE, "batch_size": 40, **agent}))


def test_encoding_only_what_is_needed_acts_as_encoding_everything_does(monkeypatch):
    # The negative loss pushes nearly equal states in directions that rounding decides, in any two forms.
    losses = {"positive": PREDICTIVE["positive"]}
    settings = phase(
        {"kind": "t_maze", "memory": 2, "time_limit": 30},
        {"losses": losses, "epsilon": 0.5, "target_every": 25, "encoder": PAPER_ENCODER},
        episodes=4,
    )
    (needed,) = train(settings, seeds=(0, 1))
    monkeypatch.setattr(type(settings.env), "has_few_states", True)
    (everything,) = train(settings, seeds=(0, 1))
    # Gradients are compared above, at one update; over many, Adam lets rounding errors grow.
    for name in ("replay", "tests", "target_values"):
        np.testing.assert_allclose(
            needed.outcomes[1].state[name], everything.outcomes[1].state[name], atol=1e-4
        )


widths = st.integers(3, 40)
convs = st.fixed_dictionaries(
    {
        "kind": st.just("conv"),
        "channels": widths,
        "kernel": st.integers(1, 3),
        "stride": st.integers(1, 2),
        "pad": st.booleans(),
    }
)
linears = st.fixed_dictionaries({"kind": st.just("linear"), "units": widths})


@given(
    maps=st.lists(convs | st.fixed_dictionaries({"kind": st.just("pool"), "pad": st.booleans()}), max_size=3),
    tail=st.lists(linears, max_size=2),
    latent=widths,
    hidden=st.lists(widths, max_size=3),
    batch=st.integers(2, 21),
    pixels=st.sampled_from(["plain", "scrambled"]),
)
def test_any_layers(maps, tail, latent, hidden, batch, pixels):
    agent = {"encoder": maps + tail, "latent_size": latent, "batch_size": batch, "losses": PREDICTIVE}
    agent |= {"value_layers": hidden, "prediction_layers": hidden[::-1]}
    try:
        settings = phase({"map": OTHER_ROOM + "\n######", "pixels": pixels}, agent)
    except ValidationError:
        assume(False)
    assert_matches_torch(settings)


def test_the_table_follows_the_weights_through_training():
    settings = phase(agent={"losses": PREDICTIVE, "learning_rate": 1e-2}, episodes=500)
    agent = begin((settings,))
    finish(agent, 1)
    network = DenseDqn(settings, agent.plain_weights(0))
    expected = network(torch.tensor(settings.env.mdp(0).images[:, None])).detach()
    np.testing.assert_allclose(agent.networks.value_table()[0], expected, atol=1e-5)


def test_adam_follows_torchs():
    random = np.random.default_rng(0)
    weights = random.normal(size=(2, 32)).astype(np.float32)
    parameter = torch.tensor(weights, requires_grad=True)
    reference = torch.optim.Adam([parameter], 1e-2)
    optimiser = np.zeros_like(weights), np.zeros_like(weights), np.zeros(2, np.int64)
    for _ in range(50):
        gradient = (random.normal(size=weights.shape) * np.logspace(-10, 1, 32)).astype(np.float32)
        adam_steps(weights, gradient, optimiser, 1e-2)
        parameter.grad = torch.tensor(gradient)
        reference.step()
    np.testing.assert_allclose(weights, parameter.detach(), atol=1e-5)


@given(rows=st.integers(1, 9), inner=st.integers(1, 20), blocks=st.integers(1, 3), accumulate=st.booleans())
def test_multiply_writes_its_rows_and_no_others(rows, inner, blocks, accumulate):
    random = np.random.default_rng(0)
    a, b = (random.random(shape, np.float32) for shape in ((rows, inner), (inner, 16 * blocks)))
    out = np.ones((rows + 4, 16 * blocks), np.float32)
    multiply(a, b, out[:rows], accumulate)
    np.testing.assert_allclose(out[:rows], a @ b + accumulate, rtol=1e-5)
    assert (out[rows:] == 1).all()


@given(seed=st.integers(0, 99), side=st.integers(1, 3), stride=st.integers(1, 2))
def test_distinct_windows_are_distinct_and_complete(seed, side, stride):
    grids = np.random.default_rng(seed).integers(0, 2, (3, 6, 5), np.int32)
    numbering = Numbering((side, side), (stride, stride))
    numbers = np.concatenate([numbering.number(grid[None]) for grid in grids])
    windows = numbering.windows
    expected = np.lib.stride_tricks.sliding_window_view(grids, (side, side), (1, 2))[:, ::stride, ::stride]
    np.testing.assert_array_equal(windows[numbers].reshape(expected.shape), expected)
    assert len(np.unique(windows, axis=0)) == len(windows)


@pytest.mark.parametrize("pixels", ["plain", "scrambled"])
def test_a_weight_without_a_gradient_stands_still(pixels):
    """The kernels take differences, whose rounding Adam would turn into whole steps."""
    settings, still = phase({"map": OPEN_ARENA, "goal": "random", "pixels": pixels}, {"batch_size": 2}), 0
    agent = begin((settings,), range(8))
    agent.act()
    networks = [DenseDqn(settings, agent.plain_weights(run)).double() for run in range(8)]
    agent.learn()
    for run, network in enumerate(networks):
        images = torch.tensor(settings.env.mdp(run).images[:, None]).double()
        (state, _), action, _, reward, continues, next_value = (
            torch.tensor(array[0, ..., run, :]) for array in agent.samples
        )
        value = network(images[state.long()])[range(2), action]
        (value - reward - continues * next_value).square().mean().backward()
        means = layouts(settings)["encoder"].unpack(agent.stack["encoder.means"][run])
        for name, parameter in network.encoder.named_parameters():
            assert not means[name][parameter.grad == 0].any(), name
            still += (parameter.grad == 0).sum()
    assert still > 10_000
