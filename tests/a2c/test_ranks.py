"""DDP with two CPU ranks."""

from pathlib import Path

import numpy as np
from support import AIDS, assert_same, towers_phase, train, train_as_rank

from neuro_repro.workers import workers

SETTINGS = {"env": {"time_limit": 70}, "steps": 3 * 4 * 40}


def test_ranks_share_the_trials_keep_equal_weights_and_count_each_step_once(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    agent = AIDS | {"rollout": 40, "learning_rate": 1e-5}
    (alone,) = train(towers_phase(agent=agent, **SETTINGS))
    phase = towers_phase(agent=agent | {"ranks": 2}, **SETTINGS)
    with workers(2) as pool:
        first, second = pool.map(train_as_rank, [(rank, tmp_path / "meeting", phase) for rank in (0, 1)])

    assert_same(first["weights"], second["weights"])
    assert (first["towers"] != second["towers"]).any()
    outcome, expected = first["outcome"], alone.outcomes[0]
    assert (outcome.updates, outcome.env_steps, expected.log["episode"][-1] > 0) == (3, 480, True)
    # Up to rounding, two ranks are one rank with all of the environments.
    for name, column in expected.log.items():
        np.testing.assert_allclose(outcome.log[name], column, rtol=1e-3, atol=1e-6, err_msg=name)
    for name, array in expected.state.items():
        if name.startswith(("each/", "exp_avg/", "inputs/")):
            np.testing.assert_allclose(
                outcome.state[name], array, atol=1e-3 * abs(array * 1.0).max(), err_msg=name
            )
