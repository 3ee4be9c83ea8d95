"""Both agents on environments that they do not know."""

from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from support import PREDICTIVE, SMALL_A2C, assert_same, begin, finish, phase, towers_phase, train

from neuro_repro.agents.a2c.dense import DenseA2c
from neuro_repro.agents.dqn import frames_module
from neuro_repro.agents.dqn.dense import DenseDqn
from neuro_repro.agents.dqn.dense_stack import DenseStack
from neuro_repro.errors import InputError
from neuro_repro.recording.record import record
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.load import load_experiment
from neuro_repro.tasks.batch import EnvBatch
from neuro_repro.tasks.gymnasium.env import ImageEnv


class Toy(gymnasium.Env):
    """Pays 1 at every step. Its images are ones, or noise."""

    def __init__(self, shape=(4, 5, 3), noise="none", ends_after=0):
        self.observation_space = gymnasium.spaces.Box(0, 255, tuple(shape), np.uint8)
        self.action_space = gymnasium.spaces.Discrete(2, start=5)
        self.noise, self.ends_after = noise, ends_after

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.observe()

    def step(self, action):
        assert action in self.action_space
        self.steps += 1
        image, info = self.observe()
        return image, 1.0, self.steps == self.ends_after, False, info

    def observe(self):
        random = self.np_random if self.noise == "seeded" else np.random.default_rng()
        low = 255 if self.noise == "none" else 0
        return random.integers(low, 256, self.observation_space.shape, np.uint8), {"time": self.steps}


gymnasium.register("Toy-v0", Toy, disable_env_checker=True)
LAYERS = {"encoder": [{"kind": "conv", "channels": 3, "kernel": 2}, {"kind": "linear", "units": 8}]}


def task(block):
    return phase(block).env


def toy(**options):
    return {"kind": "gymnasium", "id": "Toy-v0", "time_limit": 5, "best_return": 5, "options": options}


def toy_phase(kind, env, length, **agent):
    if kind == "dqn":
        return phase(env, LAYERS | {"test_episodes": 1} | agent, episodes=length)
    settings = towers_phase(agent=SMALL_A2C | LAYERS | {"rollout": 8} | agent, steps=32 * length)
    return settings.model_copy(update={"env": task(env)})


@pytest.mark.parametrize(
    ("shape", "seen"),
    [((4, 5), (1, 4, 5)), ((4, 5, 3), (3, 4, 5)), ((2, 6, 7), (2, 6, 7)), ((6, 6, 1), (1, 6, 6))],
)
def test_channels_come_first(shape, seen):
    assert ImageEnv(task(toy(shape=list(shape)))).reset(seed=0)[0].shape == seen


def test_pay_for_surviving_is_not_taken_for_success():
    def score(**keys):
        env = ImageEnv(task(toy(ends_after=2) | keys))
        env.reset()
        return [env.step(0) for _ in range(2)][-1][-1]["score"]

    assert (score(), score(worst_return=-1)) == (0.4, 0.5)
    with pytest.raises(InputError, match="best_return"):
        score(best_return=None)


@pytest.mark.parametrize(("ends_after", "value"), [(0, 2), (1, 1)])
@pytest.mark.parametrize("kind", ["dqn", "a2c"])
def test_a_time_limit_is_no_ending_and_a_termination_is(kind, ends_after, value):
    options = {"discount": 0.5, "learning_rate": 0.02} | ({"target_every": 10} if kind == "dqn" else {})
    settings = toy_phase(
        kind, toy(ends_after=ends_after), 100 if ends_after or kind == "a2c" else 30, **options
    )
    weights = train(settings)[0].weights[0]
    if kind == "dqn":
        found = DenseDqn(settings, weights)(torch.ones(1, 3, 4, 5))
    else:
        frames = torch.full((1, 1, 3, 4, 5), 255)
        found = DenseA2c(settings, weights)(frames, torch.ones(1, 1, dtype=bool), torch.zeros(1, 12))[1]
    np.testing.assert_allclose(found.detach(), value, atol=0.15)


@pytest.mark.parametrize("kind", ["dqn", "a2c"])
def test_resuming_equals_not_stopping(kind):
    options = {"epsilon": 0.5, "target_every": 7, "replay_size": 20} if kind == "dqn" else {}
    history = (toy_phase(kind, toy(noise="seeded"), 8, **options),)
    stopped = begin(history)
    finish(stopped, training_steps=3)
    resumed = finish(type(stopped)(history, stopped.states()))
    whole = finish(begin(history))
    assert_same(resumed.outcomes[0].state, whole.outcomes[0].state)
    assert_same(resumed.outcomes[0].log, whole.outcomes[0].log)


@pytest.mark.parametrize("noise", ["seeded", "none"])
@pytest.mark.parametrize(
    "encoder",
    [
        [{"kind": "linear", "units": 5}],
        [{"kind": "conv", "channels": 3, "kernel": 2}] * 2 + [{"kind": "pool"}],
        [
            {"kind": "conv", "channels": 3, "kernel": 2, "stride": 2, "pad": True},
            {"kind": "pool", "pad": True},
        ],
    ],
    ids=["linear", "conv", "padded"],
)
@pytest.mark.parametrize(("losses", "episodes"), [(PREDICTIVE, 2), ({}, 4)], ids=["one update", "eleven"])
def test_the_kernels_learn_from_frames_as_a_gpu_would(noise, encoder, losses, episodes, monkeypatch):
    """The auxiliary losses give some biases a gradient of 0, whose rounding Adam amplifies at once."""
    options = {
        "encoder": encoder,
        "losses": losses,
        "batch_size": 10,
        "target_every": 3,
        "learning_rate": 1e-3,
    }
    settings = toy_phase("dqn", toy(noise=noise), episodes, **options)
    fast = train(settings)[0].outcomes[0].state
    monkeypatch.setattr(frames_module, "FrameNetworks", partial(DenseStack, device=torch.device("cpu")))
    dense = train(settings)[0].outcomes[0].state
    for name in ("encoder.means", "value.means", "prediction.means", "target.value"):
        np.testing.assert_allclose(fast[name], dense[name], atol=1e-4 * abs(dense[name]).max())
    np.testing.assert_allclose(fast["log"], dense["log"], rtol=1e-3)


def test_the_replay_is_kept_in_order_and_no_transition_spans_a_reset():
    first, second = (toy_phase("dqn", toy(noise="seeded"), 4, replay_size=size) for size in (20, 100))
    before, after = (notebook.outcomes[0].state for notebook in train(first, second))
    np.testing.assert_array_equal(after["frames"][:20], np.roll(before["frames"], -4, axis=0))
    assert after["starts"][:44].tolist() == (8 * ([True] * 5 + [False]))[4:]


def test_an_environment_that_ignores_its_seed_cannot_resume():
    first, second = (EnvBatch(task(toy(noise="unseeded")), 0, ["a"]) for _ in range(2))
    with pytest.raises(InputError, match="cannot resume"):
        second.restore(first.state())


@pytest.mark.parametrize(("kind", "layer", "units"), [("dqn", "encoder.conv1", 36), ("a2c", "core", 12)])
def test_recordings_hold_the_numbers_in_info(kind, layer, units):
    settings = toy_phase(kind, toy(noise="seeded"), 1)
    recording = record(Checkpoint(train(settings)[0].weights[0], settings, 0), [layer], 7, 0)[layer]
    assert recording.activity.shape == (7, units)
    assert len(np.unique(recording.activity, axis=0)) == 7
    assert (recording.trial.tolist(), recording.variables["time"].tolist()) == (
        [0] * 5 + [1] * 2,
        [0, 1, 2, 3, 4, 0, 1],
    )


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ("id: Toy-v1", "Did you mean `Toy-v0`"),
        ("id: 'this:Toy-v0'", "name the file as `plugin`"),
        ("id: Pendulum-v1", "need discrete actions"),
        ("id: Toy-v0, options: {colour: red}", "cannot be made .*colour"),
        ("id: Toy-v0, image_key: image", "no dicts"),
    ],
)
def test_mistakes(tmp_path, env, words):
    text = (
        f"name: a\nagent: {{kind: dqn}}\nenv: {{kind: gymnasium, {env}}}\nphases: [{{name: a, episodes: 1}}]"
    )
    (tmp_path / "spec.yaml").write_text(text)
    with pytest.raises(InputError, match=f"line 3: .*{words}"):
        load_experiment(tmp_path / "spec.yaml")
