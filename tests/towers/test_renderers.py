"""The two renderers, and Gymnasium's contract with each."""

import hashlib
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from neuro_repro.tasks.towers.env import _make_renderer
from neuro_repro.tasks.towers.rules import LEFT, RIGHT, Trials
from neuro_repro.tasks.towers.task import FORWARD, HAS_PYBULLET, TURN_LEFT, TURN_RIGHT, Towers

SHORT = {"length": 30, "max_towers": 3}
ODD = SHORT | {"gap": 2, "visibility": 9, "camera": {"field_of_view": 70, "height": 4, "stripe_distance": 30}}

needs_pybullet = pytest.mark.skipif(not HAS_PYBULLET, reason="PyBullet has no wheel here")
RENDERERS = ["raycast", pytest.param("pybullet", marks=needs_pybullet)]


def make(renderer, **task):
    return gymnasium.make("neuro_repro/Towers-v0", renderer=renderer, **task)


def wander(renderer, seed, **task):
    """The frames of one whole trial of a clumsy walker."""
    generator = np.random.default_rng(seed)
    with make(renderer, **task) as env:
        frame, info = env.reset(seed=seed)
        frames = [frame]
        while "choice" not in info:
            frame, *_, info = env.step(generator.choice(3, p=[0.7, 0.1, 0.2]))
            frames.append(frame)
    return np.array(frames)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("renderer", RENDERERS)
def test_gymnasium_accepts_the_environment(renderer):
    with make(renderer, **SHORT) as env:
        check_env(env.unwrapped)


@needs_pybullet
@pytest.mark.parametrize(("seed", "task"), [(0, {}), (1, SHORT), (2, ODD)])
def test_the_renderers_agree_over_whole_trials(seed, task):
    difference = np.abs(wander("raycast", seed, **task).astype(int) - wander("pybullet", seed, **task))
    assert difference.mean() < 0.1
    assert difference.mean(axis=(1, 2, 3)).max() < 3


def test_ray_cast_frames_keep_their_bits():
    """Trained weights depend on every pixel, so a change here makes all of them stale."""
    digest = hashlib.sha256(wander("raycast", 0).tobytes()).hexdigest()
    assert digest[:16] == "a86732ff1b847b94"


@pytest.mark.parametrize("renderer", RENDERERS)
def test_counting_white_flashes_wins_every_trial(renderer):
    with make(renderer) as env:
        for seed in range(100 if renderer == "raycast" else 2):
            frames = [env.reset(seed=seed)[0]] + [env.step(FORWARD)[0] for _ in range(201)]
            white = (np.array(frames) == 255).reshape(-1, 60, 2, 30).any(axis=(1, 3))
            left, right = (white[1:] & ~white[:-1]).sum(axis=0)
            for action in [TURN_RIGHT if right > left else TURN_LEFT] * 12 + [FORWARD] * 10:
                _, reward, _, _, info = env.step(action)
            assert (reward, info["left_towers"], info["right_towers"]) == (10, left, right)


@pytest.mark.parametrize("renderer", RENDERERS)
@pytest.mark.parametrize("side", [LEFT, RIGHT])
def test_a_tower_appears_five_centimetres_ahead_on_its_own_side_at_every_heading(renderer, side):
    trials = Trials(Towers(**SHORT), 1)
    trials.towers[0, side, 15] = True
    camera = _make_renderer(renderer, trials, 0)
    for heading in range(-2, 3):
        seen = []
        for y in range(8, 19):
            trials.y[0], trials.heading[0] = y, heading
            columns = np.flatnonzero((camera.frames()[0] == 255).any(axis=0))
            assert (columns // 30 == side).all()
            seen += [y] * bool(len(columns))
        assert seen[:3] == [10, 11, 12]
        assert seen[-1] <= 15
    camera.close()


def test_the_stem_shows_optic_flow_that_repeats_exactly():
    with make("raycast", length=700, delay=500) as env:
        env.reset(seed=0)
        frames = np.array([env.step(FORWARD)[0] for _ in range(400)][200:])
    np.testing.assert_array_equal(frames[4:], frames[:-4])
    assert len(np.unique(frames, axis=0)) == 4


@needs_pybullet
def test_closing_one_pybullet_environment_leaves_another_alone():
    first, second = make("pybullet", **SHORT), make("pybullet", **SHORT)
    expected = second.reset(seed=0)[0]
    first.close()
    with make("pybullet", **SHORT) as third, second:
        first.close()
        np.testing.assert_array_equal(second.reset(seed=0)[0], expected)
        np.testing.assert_array_equal(third.reset(seed=0)[0], expected)
    with pytest.raises(RuntimeError, match="closed"):
        first.reset()


@needs_pybullet
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_pybullet_memory_stays_flat_over_2000_resets():
    def resident_pages_after(resets):
        for _ in range(resets):
            env.reset()
        return int(Path("/proc/self/statm").read_text().split()[1])

    with make("pybullet", **SHORT) as env:
        env.reset(seed=0)
        before = resident_pages_after(20)
        assert resident_pages_after(2000) - before < 256


def test_the_ray_caster_loads_neither_pybullet_nor_torch():
    program = (
        "import sys, gymnasium, neuro_repro.tasks.towers.task; assert 'numba' not in sys.modules;"
        "gymnasium.make('neuro_repro/Towers-v0', renderer='raycast');"
        "assert not {'pybullet', 'torch'} & set(sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@needs_pybullet
def test_remembered_frames_are_the_frames_drawn():
    envs = [
        gymnasium.make("neuro_repro/Towers-v0", length=20, max_towers=2, frames_remembered=n)
        for n in (0, 500)
    ]
    for seed in range(4):
        np.testing.assert_array_equal(*(env.reset(seed=seed)[0] for env in envs))
        for action in np.random.default_rng(seed).choice(3, 30, p=[0.8, 0.1, 0.1]):
            np.testing.assert_array_equal(*(env.step(action)[0] for env in envs))
