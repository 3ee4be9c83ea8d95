"""A user's losses, tasks and analyses."""

import json
import sys

import gymnasium
import numpy as np
import pytest
from support import assert_same, train

from neuro_repro.errors import InputError
from neuro_repro.files import read_arrays, write_arrays
from neuro_repro.recording.record import evaluate
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.load import load_experiment
from neuro_repro.spec.plugin import Plugin
from neuro_repro.training.store import history_digest

HEAD = """\
from pathlib import Path
import gymnasium, torch
from pydantic import Field
from neuro_repro.plugin import *
"""
LOSS = """
class Mine(DqnLoss):
    size: int = Field(4, ge=1)
    def head(self): return [self.size, 1]
    def terms(self, batch, networks, head): return {}
"""
REWARD = "(head(batch.latent, batch.action)[..., 0] - batch.reward) ** 2"
SPEC = """\
name: test
plugin: mine.py
env: {kind: grid, map: "....\\n.G..\\n....\\n...."}
agent: {kind: dqn, batch_size: 32, learning_rate: 1e-2}
conditions:
  control: {}
  own: {agent: {losses: {mine: {weight: 1}}}}
phases: [{name: a, episodes: 8}]
"""


@pytest.fixture
def load(tmp_path):
    def load(source=None, *changes, spec=SPEC):
        (tmp_path / "mine.py").write_text(HEAD + (source or LOSS.format(REWARD)))
        (tmp_path / "spec.yaml").write_text(spec)
        return load_experiment(tmp_path / "spec.yaml", assignments=changes)

    return load


def test_a_loss_learns_and_does_not_depend_on_its_batch_mates(load):
    phases = load(None, "phases.0.episodes=30").variants[1].phases
    (alone,), (together,) = train(*phases, seeds=(1,)), train(*phases, seeds=(0, 1, 2))
    assert_same(alone.outcomes[1].state, together.outcomes[1].state)
    losses = alone.outcomes[1].log["mine_loss"]
    assert losses[-3:].mean() < losses[np.isfinite(losses)][0] / 2


def test_a_plugin_that_copies_a_built_in_loss_gives_its_bits(load):
    source = """
class Mine(DqnLoss):
    def terms(self, batch, networks, head):
        predicted = networks.predict(batch.latent, batch.action)
        return torch.nn.functional.mse_loss(predicted, batch.next_latent, reduction="none")
"""
    built_in, own = load(source, "conditions.control.agent.losses.positive.weight=1").variants
    assert_same(train(*built_in.phases)[0].weights[0], train(*own.phases)[0].weights[0])


def test_an_edit_changes_the_hash_of_the_runs_that_use_the_plugin(load):
    before, after = (
        [history_digest(v.phases) for v in load(LOSS.format(REWARD) + edit).variants] for edit in ("", "#")
    )
    assert (before[0] == after[0], before[1] == after[1]) == (True, False)


def test_options_are_swept_without_touching_the_control(load):
    variants = load(None, "sweep={agent.losses.mine.size: [2, 3]}").variants
    heads = [[layer.outputs for layer in v.phases[0].networks.get("mine_head", ())] for v in variants]
    assert heads == [[], [], [2, 1], [3, 1]]


def test_a_head_can_come_later_and_be_frozen(load):
    phases = "[{name: a, episodes: 4}, {name: b, episodes: 4, agent: {losses: {mine: {weight: 1}}}}, "
    phases += "{name: c, episodes: 4, freeze: [mine_head]}]"
    _, learnt, frozen = train(*load(None, "conditions={}", f"phases={phases}").variants[0].phases)
    for name, weight in learnt.weights[0].items():
        assert np.array_equal(weight, frozen.weights[0][name]) == name.startswith(("mine_head", "prediction"))


def test_an_a2c_loss_is_logged_and_changes_learning(load):
    source = "class Mine(A2cLoss):\n    def terms(self, steps): return steps.logits**2"
    small = "env={kind: towers}", "agent={kind: a2c, encoder: [{kind: linear, units: 4}], rollout: 4}"
    control, own = (
        train(*v.phases)[0] for v in load(source, *small, "phases=[{name: a, steps: 160}]").variants
    )
    assert (own.outcomes[0].log["mine_loss"] > 0).all()
    assert not np.array_equal(control.weights[0]["actor.output.bias"], own.weights[0]["actor.output.bias"])


@pytest.mark.parametrize(
    ("source", "change", "words"),
    [
        (None, "conditions.own.agent.losses.mine.size=0", "greater than or equal to 1"),
        (None, "conditions.own.agent.losses.mine.sise=2", "Did you mean `size`"),
        (None, "agent.losses.mien.weight=1", "Did you mean `mine`"),
        (None, "plugin=absent.py", "absent.py: No such file"),
        (None, "analyses=[{kind: own}]", "unknown kind 'own'"),
        ("\n1 / 0", "seeds=1", "mine.py, line 6: ZeroDivisionError"),
        ("class E(Environment):\n    def make(self): pass", "env={kind: e}", "must return a gymnasium.Env"),
        ("def (", "seeds=1", "SyntaxError.*line 5"),
        ("class Mine(DqnLoss): pass", "seeds=1", "lacks the method `terms`"),
        ("class Positive(DqnLoss): pass", "seeds=1", "`positive`, which is taken"),
    ],
)
def test_mistakes_in_loading(load, source, change, words):
    with pytest.raises(InputError, match=words):
        load(source, change)


def test_an_analysis_must_name_its_measures(load):
    with pytest.raises(InputError, match="must name what it measures"):
        load(
            "class A(Analysis):\n    def measure(self, r): pass", "analyses=[{kind: a}]", "conditions={a: {}}"
        )


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ("batch.latent.mean()", "Leave out any mean"),
        ("batch.latent - batch.latent.mean(0)", "must not combine values along the first axis"),
        ("batch.latent * torch.rand(1)", "nor use random numbers"),
        ("batch.latent.softmax(-1).add_(1)", "mine.py: RuntimeError: .*inplace"),
        ("batch.latnt", "mine.py, line 9: AttributeError"),
        ("head(batch.latent[..., :3], batch.action)", r"takes float32 \[runs, batch, 10\]"),
        ("head(batch.latent, batch.action - 1)", "from 0 to 3"),
    ],
)
def test_mistakes_in_a_loss(load, terms, words):
    with pytest.raises(InputError, match=words):
        train(*load(LOSS.format(terms)).variants[1].phases, seeds=(0, 1))


def test_a_checkpoint_runs_no_code_unless_its_plugin_is_named(load, tmp_path):
    source = """
class Room(Environment):
    def make(self): return gymnasium.make("neuro_repro/Ring-v0", side=3, time_limit=8)
"""
    (phase,) = load(source, "conditions={}", "env={kind: room, best_return: 1}").variants[0].phases
    path = tmp_path / "agent.safetensors"
    Checkpoint(train(phase)[0].weights[0], phase, 0).save(path)
    with pytest.raises(InputError, match="--plugin"):
        evaluate(Checkpoint.load(path), range(1), 0)
    assert evaluate(Checkpoint.load(path, Plugin.read(tmp_path / "mine.py")), range(1), 0)[0]["steps"] == 8

    weights, about = read_arrays(path)
    assert "gymnasium.make" not in json.dumps(about)
    (tmp_path / "mine.py").write_text(HEAD + source + "# edited")
    with pytest.raises(InputError, match="were in training"):
        evaluate(Checkpoint.load(path, Plugin.read(tmp_path / "mine.py")), range(1), 0)
    about["phase"]["env"]["part"]["plugin"]["_source"] = "print()"
    write_arrays(path, weights, about)
    with pytest.raises(InputError, match="not a whole"):
        Checkpoint.load(path)


@pytest.mark.filterwarnings("ignore:.*Overriding")
def test_an_id_means_what_the_plugin_says_now_and_a_stock_id_needs_no_plugin(load):
    def env(side, id):
        ring = f"gymnasium.make('neuro_repro/Ring-v0', side={side}).unwrapped"
        source = f"gymnasium.register('Mine-v0', lambda: {ring})"
        return (
            load(source, "conditions={}", f"env={{kind: gymnasium, id: {id}, best_return: 5}}")
            .variants[0]
            .phases[0]
            .env
        )

    assert [env(side, "Mine-v0").make_own().observation_space.shape[1] for side in (3, 4, 3)] == [5, 6, 5]
    assert env(3, "neuro_repro/Ring-v0") == env(4, "neuro_repro/Ring-v0")


HELPED = """
import helper
from tools.sizes import WIDTH
gymnasium.register("Helped-v0", "rooms:Room")
class Mine(DqnLoss):
    def head(self):
        import tools.sizes
        return [helper.WIDTH, WIDTH, tools.sizes.WIDTH]
    def terms(self, batch, networks, head): return batch.reward
"""


def test_a_plugins_own_modules_are_found_hashed_and_never_stale(load, tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/__init__.py").write_text("")
    (tmp_path / "tools/sizes.py").write_text("from .deep import WIDTH")
    (tmp_path / "tools/deep.py").write_text("from base import WIDTH")
    (tmp_path / "rooms.py").write_text(
        "from neuro_repro.tasks.tabular import make_env\nRoom = lambda: make_env('ring')"
    )
    found = []
    for helper, base, unused in ((2, 3, 0), (4, 3, 0), (4, 5, 0), (4, 5, 1)):
        for name, width in {"helper": helper, "base": base, "unused": unused}.items():
            (tmp_path / f"{name}.py").write_text(f"WIDTH = {width}")
        found.append(load(HELPED).variants[1].phases)
    heads = [phases[0].agent.losses.own["mine"].part.build().head() for phases in found]
    assert heads == [[2, 3, 3], [4, 3, 3], [4, 5, 5], [4, 5, 5]]
    hashes = [phases[0].agent.losses.own["mine"].part.plugin.sha256 for phases in found]
    assert len(set(hashes[:3])) == 3
    assert hashes[2] == hashes[3]
    assert gymnasium.make("Helped-v0", disable_env_checker=True).action_space.n == 4
    assert "helper" not in sys.modules
