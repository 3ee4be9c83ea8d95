"""The corridor's ending and score."""

import numpy as np
import pytest
from support import begin, phase

from neuro_repro.agents.dqn.experience import STAGE, TEST_NEXT, advance
from neuro_repro.tasks.corridor.task import BACK, FORWARD, LICK, Corridor


def test_either_ending_shows_one_more_frame_of_the_same_grating():
    task = Corridor().mdp(0)
    last, action = np.nonzero(task.ends)
    assert len(last) == 4
    np.testing.assert_array_equal(
        task.images[task.successors[last, action]], np.roll(task.images[last], -1, 2)
    )


@pytest.mark.parametrize(("at_goal", "continues"), [("bootstrap", 1), ("stop", 0)])
def test_that_frame_is_bootstrapped_from_if_asked_and_never_acted_in(at_goal, continues):
    settings = phase(
        {"kind": "corridor", "approach": 1, "grating": 1}, {"at_goal": at_goal, "batch_size": 200}
    )
    agent = begin((settings.model_copy(update={"episodes": 100}),))
    agent.act()
    (state, after), ended = agent.samples.states[0, :, 0], settings.env.mdp(0).variables["ended"]
    assert not ended[state].any()
    assert set(agent.samples.continues[0, 0][ended[after]]) == {continues}


@pytest.mark.parametrize(
    ("wrong_lick", "vertical", "angled", "score"),
    [
        (0, LICK, LICK, 1),
        (0, FORWARD, FORWARD, 0),
        (-1, LICK, FORWARD, 1),
        (-1, LICK, BACK, 1),
        (-1, LICK, LICK, 0.5),
        (-1, BACK, LICK, 0),
    ],
)
def test_the_score_of_a_policy(wrong_lick, vertical, angled, score):
    settings = phase({"kind": "corridor", "wrong_lick": wrong_lick}, {"test_episodes": 2000})
    agent, policy = begin((settings,)), np.full(settings.env.states, FORWARD)
    policy[settings.env.mdp(0).ends.any(1)] = vertical, angled
    agent.runs.counters[0, STAGE] = TEST_NEXT
    advance(
        agent.runs, agent.tables, np.eye(3, dtype=np.float32)[None, policy], agent.rules, np.ones(6, bool)
    )
    assert agent.runs.tests[0, 0, 0] == pytest.approx(score, abs=0.04)
