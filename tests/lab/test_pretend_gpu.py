"""Each agent's path for a GPU, on a pretend device, against its path for the CPU."""

import numpy as np
import pytest
from support import (
    AIDS,
    PREDICTIVE,
    SMALL_A2C,
    begin,
    finish,
    mix_devices,
    phase,
    towers_phase,
    train_on_the_device,
)

from neuro_repro.spec.phase import Phase
from neuro_repro.workers import workers

CARTPOLE = {"kind": "gymnasium", "id": "CartPole-v1", "time_limit": 12, "best_return": 12}
VECTORS = SMALL_A2C | {"encoder": None, "core": "lstm", "rollout": 8, "detach_value_target": False}
DQN = {"losses": PREDICTIVE, "encoder_clip": 0.01, "epsilon": 0.8, "target_every": 5, "test_episodes": 1}
CASES = {
    "dqn on a table": (lambda: phase({"time_limit": 12}, DQN | {"sampling": "adjacent"}, episodes=2), (0, 1)),
    "dqn on many states": (
        lambda: phase({"kind": "t_maze", "memory": 1, "time_limit": 14}, DQN, episodes=1),
        (0,),
    ),
    "dqn on frames": (lambda: phase(CARTPOLE, DQN, episodes=2), (0,)),
    "a2c on the towers": (lambda: towers_phase(agent=AIDS | {"losses": PREDICTIVE}, steps=256), (0,)),
    "a2c on vectors": (lambda: Phase(name="a", steps=96, env=CARTPOLE, agent=VECTORS), (0, 1)),
    "successor": (
        lambda: Phase(name="a", episodes=2, env={"kind": "ring"}, agent={"kind": "successor"}),
        (0,),
    ),
}


@pytest.fixture(scope="module")
def worker():
    with workers(1) as pool:
        yield pool


def test_the_device_refuses_to_mix(worker):
    with pytest.raises(RuntimeError, match="same device"):
        worker.call(mix_devices)


@pytest.mark.parametrize("case", CASES)
def test_training_gives_the_cpus_log(worker, case):
    make, seeds = CASES[case]
    outcomes, operations = worker.call(train_on_the_device, make(), seeds)
    assert bool(operations & {"addmm", "bmm", "mm"}) == (case != "successor")  # which has no torch module
    for seed, expected in finish(begin((make(),), seeds)).outcomes.items():
        for name, column in expected.log.items():
            np.testing.assert_allclose(outcomes[seed].log[name], column, rtol=0.01, atol=1e-6, err_msg=name)
