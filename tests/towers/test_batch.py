"""The batched stepper against the single environment, and against itself."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuro_repro.tasks.towers.batch import TowersBatch
from neuro_repro.tasks.towers.env import TowersEnv
from neuro_repro.tasks.towers.task import Towers

# Short enough that a clumsy walker both finishes trials and runs out of time.
TASK = Towers(length=20, max_towers=2, time_limit=75)


def batch_of(seeds, task=TASK):
    return TowersBatch(task, [np.random.default_rng(seed) for seed in seeds])


def clumsy_actions(steps, envs):
    return np.random.default_rng(0).choice(3, (steps, envs), p=[0.7, 0.1, 0.2])


def history(batch, actions):
    return [(*batch.step(row), batch.frames(), batch.position, batch.evidence) for row in actions]


def test_each_environment_of_a_batch_equals_one_alone():
    batch = batch_of(range(4))
    envs = [TowersEnv(renderer="raycast", **TASK.model_dump()) for _ in range(4)]
    np.testing.assert_array_equal(batch.frames(), [e.reset(seed=i)[0][..., 0] for i, e in enumerate(envs)])
    endings = set()
    for actions in clumsy_actions(500, 4):
        step = batch.step(actions)
        last_frames = list(step.last_frames)
        for i, env in enumerate(envs):
            frame, reward, terminated, truncated, info = env.step(actions[i])
            alone = (reward, terminated, truncated, info.get("success", False), info.get("choice", 0))
            assert alone == tuple(field[i] for field in step[:5])
            if truncated:
                np.testing.assert_array_equal(last_frames.pop(0), frame[..., 0])
            if terminated or truncated:
                endings.add((truncated, info["success"]))
                frame, info = env.reset()
            np.testing.assert_array_equal(batch.frames()[i], frame[..., 0])
            for name in ("position", "evidence", "in_arms"):
                assert getattr(batch, name)[i] == info[name]
        assert not last_frames
    assert endings == {(True, False), (False, False), (False, True)}


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.integers(0, 200))
def test_resuming_equals_not_stopping(stop):
    actions = clumsy_actions(stop + 160, 3)
    original, resumed = batch_of(range(3)), batch_of(range(7, 10))
    history(original, actions[:stop])
    state = original.state()
    expected = history(original, actions[stop:])
    resumed.restore(state)
    np.testing.assert_equal(history(resumed, actions[stop:]), expected)
    np.testing.assert_equal(resumed.state(), original.state())


def test_a_state_can_be_divided_among_smaller_batches():
    actions = clumsy_actions(200, 4)
    whole, half = batch_of(range(4)), batch_of(range(2))
    history(whole, actions[:100])
    half.restore({name: array[2:] for name, array in whole.state().items()})
    history(whole, actions[100:])
    history(half, actions[100:, 2:])
    np.testing.assert_equal(half.state(), {name: array[2:] for name, array in whole.state().items()})


def test_mistakes_are_refused():
    batch = batch_of(range(3))
    with pytest.raises(ValueError, match="one for each environment"):
        batch.step(np.zeros(2, np.int64))
    with pytest.raises(ValueError, match="another batch size or maze"):
        batch.restore(batch_of(range(3), Towers()).state())
    with pytest.raises(ValueError, match="one generator"):
        batch_of([])
