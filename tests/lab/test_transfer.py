"""Starting from a saved agent, and playing without learning."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
from support import AIDS, SHORT_CORRIDOR, SMALL_A2C, assert_same, finish

import neuro_repro
from neuro_repro.agents.start import first_state, module_of
from neuro_repro.errors import InputError
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.origin import with_task_changed
from neuro_repro.spec.phase import Phase

ROOM = {"kind": "grid", "map": "....\n....\n....", "goal": "random", "time_limit": 20}
SETUPS = {
    "dqn": ({"kind": "dqn", "batch_size": 8, "losses": {"positive": {"weight": 1}}}, ROOM, {"episodes": 3}),
    "dqn on vectors": (
        {"kind": "dqn", "batch_size": 8},
        {"kind": "gymnasium", "id": "CartPole-v1"},
        {"episodes": 2},
    ),
    "successor": ({"kind": "successor"}, ROOM, {"episodes": 9}),
    "a2c": (SMALL_A2C | AIDS | {"core": "lstm"}, SHORT_CORRIDOR, {"steps": 256}),
}
TEST = {"name": "test", "episodes": 60, "learn": False}


def load(folder, **spec):
    (folder / "spec.yaml").write_text(json.dumps({"name": "a", "seeds": 2} | spec))
    return neuro_repro.load_spec(folder / "spec.yaml")


def saved(folder, setup):
    """Two seeds' agents, as saved-0 and saved-1."""
    agent, env, length = SETUPS[setup]
    spec = load(folder, agent=agent, env=env, phases=[{"name": "learn", **length}])
    for seed in (0, 1):
        module = neuro_repro.lightning_module(spec, seeds=[seed])
        finish(module)
        neuro_repro.save_agent(module, folder / f"saved-{seed}.safetensors")
    return {"start_from": "saved-{seed}.safetensors"}


def weights(path):
    return Checkpoint.load(path).weights


@pytest.mark.parametrize("setup", SETUPS)
def test_a_test_changes_nothing_and_learning_goes_on_from_the_checkpoint(tmp_path, setup):
    start, adapt = saved(tmp_path, setup), {"name": "adapt", **SETUPS[setup][2]}
    spec = load(tmp_path, **start, phases=[TEST, adapt, TEST | {"name": "retest"}])
    results = neuro_repro.run(spec, tmp_path / "out", jobs=1)
    before, tested, adapted, retested = (
        tmp_path / "saved-1.safetensors",
        *results.checkpoints(seed=1).values(),
    )
    assert_same(weights(before), weights(tested))
    assert_same(weights(adapted), weights(retested))
    changes = [abs(weights(adapted)[name] - array).max() for name, array in weights(before).items()]
    assert 0 < max(changes) < (1 if setup == "successor" else 10 if setup == "a2c" else 0.02)
    curves = results.measures("learning_curve").query("phase == 'test'")
    assert curves["final"].tolist() == curves["area"].tolist()
    assert curves["time_to_criterion"].isna().all()
    assert results.runs.query("phase != 'adapt'")["updates"].tolist() == [0] * 4
    if setup != "a2c":  # which `evaluate` shows PyBullet's frames
        scores = results.scores.query("phase == 'test' and seed == 1")["score"]
        np.testing.assert_allclose(
            scores, neuro_repro.evaluate(before, 60, seed=1, jobs=1)["score"], rtol=1e-6
        )

    alone = neuro_repro.lightning_module(load(tmp_path, **start, phases=[adapt]), seeds=[1])
    assert_same(finish(alone).weights[1], weights(adapted))
    history = spec.variants[0].phases[:1]
    whole, stopped = (module_of(history[0])(history, {1: first_state(history, 1, None)}) for _ in range(2))
    finish(stopped, 1)
    assert_same(
        finish(type(stopped)(history, stopped.states())).outcomes[1].log, finish(whole).outcomes[1].log
    )


def test_the_first_input_statistics_leave_a_saved_network_as_it_was(tmp_path):
    phases = [{"name": "a", "steps": 1, "agent": {"learning_rate": 1e-12}}]
    module = neuro_repro.lightning_module(load(tmp_path, **saved(tmp_path, "a2c"), phases=phases))
    for name, array in finish(module).weights[0].items():
        np.testing.assert_allclose(
            array, weights(tmp_path / "saved-0.safetensors")[name], rtol=1e-4, atol=1e-4
        )
    assert not torch.allclose(module.runs[0].inputs["actor.variance"], torch.ones(1))


def test_a_changed_task_keeps_its_options_and_finds_its_own_scale():
    def changed(env, *assignments):
        phase = Phase(name="a", episodes=1, agent={"kind": "dqn"}, env={"kind": "gymnasium"} | env)
        return with_task_changed(Checkpoint({}, phase, 0), assignments, None).phase.env

    options = {"success_rate": 0.5, "is_slippery": True}
    assert changed({"id": "FrozenLake-v1", "options": options}, "env.time_limit=50").options == options
    assert changed({"id": "CartPole-v1"}, "env.id=CartPole-v0").full_marks == 195


def test_another_checkpoint_is_another_run(tmp_path):
    start = saved(tmp_path, "successor")
    first = neuro_repro.run(load(tmp_path, **start, phases=[TEST]), tmp_path / "out", jobs=1).runs
    changed = Checkpoint.load(tmp_path / "saved-1.safetensors")
    changed.weights["reward.output.weight"][:] = 0
    changed.save(tmp_path / "saved-1.safetensors")
    second = neuro_repro.run(load(tmp_path, **start, phases=[TEST]), tmp_path / "out", jobs=1).runs
    assert (first["weights_sha256"] == second["weights_sha256"]).tolist() == [True, False]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            {"agent": {"latent_size": 5}},
            "`encoder.output` is a linear layer from 32 to 10 in the checkpoint, and .* to 5",
        ),
        ({"env": {"map": "......\n......\n......"}}, "the layer `encoder.conv1`"),
        ({"agent": {"kind": "successor"}}, "holds a `dqn` agent"),
        ({"env": {"map": "....\n.#..\n...."}}, "would move each seed's random goal"),
        ({"sweep": {"agent.discount": [0.5, 0.9]}}, "no phase learns"),
        ({"seeds": 3}, "saved-2.safetensors: cannot be read"),
        ({"start_from": "saved-0.safetensors"}, "seed 1 would get the agent of seed 0"),
        ({"phases": [TEST | {"reset": ["value"]}]}, "changes nothing"),
        ({"phases": [{"name": "a", "steps": 5, "learn": False}]}, "measured in `episodes`"),
    ],
)
def test_mistakes(tmp_path, change, words):
    with pytest.raises(InputError, match=words):
        load(tmp_path, **saved(tmp_path, "dqn") | {"phases": [TEST]} | change)


def test_a_folder_opens_without_its_spec_and_all_its_checkpoints_are_recorded_on_another_task(
    tmp_path, command
):
    phases = [{"name": "a-1", "episodes": 11, "checkpoint_every": 5}, {"name": "a", "episodes": 1}]
    conditions, sweep = {"x, y": {}, "z": {"agent": {"epsilon": 0.5}}}, {"agent.discount": [0.5, 0.9]}
    spec = load(
        tmp_path, agent={"kind": "successor"}, env=ROOM, phases=phases, conditions=conditions, sweep=sweep
    )
    neuro_repro.run(spec, tmp_path / "out", jobs=1)
    results = neuro_repro.Results(tmp_path / "out")
    found = results.checkpoints("x, y", 1, {"agent.discount": 0.9})
    assert list(found) == [("a-1", 0), ("a-1", 5), ("a-1", 10), ("a", 0)]
    assert len(results.measures("learning_curve")) == 16
    recordings = neuro_repro.record(found, set={"env.goal": [0, 1]})
    assert [own["successor"].variables["goal"].argmax() for own in recordings.values()] == [1] * 4

    folder, goal = found["a", 0].parent, ("--set", "env.goal=[0, 1]")
    command("record", folder, "--out", tmp_path / "all", "--jobs", 1, *goal)
    again = neuro_repro.Recording.load(tmp_path / "all/a-1-5/successor.npz")
    np.testing.assert_array_equal(again.activity, recordings["a-1", 5]["successor"].activity)
    command("evaluate", found["a", 0], "--out", tmp_path / "test", "--jobs", 1, "--set", "env.time_limit=7")
    assert pd.read_csv(tmp_path / "test/episodes.csv")["steps"].max() <= 7
    for change, words in {"agent.epsilon=0": "only the task", "env.map=.....": "`successor.output`"}.items():
        assert words in command("evaluate", found["a", 0], "--set", change, code=2).stderr
    with pytest.raises(InputError, match=r"holds no settings\.json"):
        neuro_repro.Results(tmp_path / "all").checkpoint()
