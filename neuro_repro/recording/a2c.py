"""A towers agent's behaviour in PyBullet."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from neuro_repro.agents.a2c.fast import FastPolicy
from neuro_repro.agents.a2c.rollout import sample_actions
from neuro_repro.envs.towers.env import TowersEnv
from neuro_repro.kernels.matrix import Array
from neuro_repro.spec.a2c import A2c
from neuro_repro.spec.towers import Towers
from neuro_repro.streams import stream
from neuro_repro.training.checkpoint import Checkpoint


class Player:
    """Plays trials with the sampled policy. A trial depends on the seed and its number alone."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._phase = checkpoint.phase
        agent, task = self._phase.agent_as(A2c), self._phase.env_as(Towers)
        self.env = TowersEnv("pybullet", frames_remembered=50_000, **task.model_dump())
        self._policy = FastPolicy(self._phase, task.time_limit, 1)
        weights = {name: torch.tensor(array) for name, array in checkpoint.weights.items()}
        self._policy.begin(weights, np.zeros((1, agent.core_size), np.float32))

    def play(self, seed: int, trial: int) -> Iterator[tuple[Array, float, dict[str, Any]]]:
        """Yields frame, reward and info after each step."""
        self.env.np_random, chances = (
            stream(seed, f"test/trials/{trial}"),
            stream(seed, f"test/actions/{trial}"),
        )
        self._policy.rewind()
        frame, _ = self.env.reset()
        fresh, ended = np.ones(1, bool), False
        while not ended:
            action = sample_actions(self._policy.step(frame[None, ..., 0], fresh), chances.random(1))
            frame, reward, terminated, truncated, info = self.env.step(action[0])
            fresh[0], ended = False, terminated or truncated
            yield frame, reward, info


def evaluate(checkpoint: Checkpoint, episodes: range, seed: int) -> list[dict[str, Any]]:
    player, rows = Player(checkpoint), []
    for episode in episodes:
        _, rewards, infos = zip(*player.play(seed, episode), strict=True)
        ending = {key: int(infos[-1][key]) for key in ("success", "choice", "left_towers", "right_towers")}
        rows.append({"episode": episode, "reward": round(sum(rewards), 9), **ending, "steps": len(rewards)})
    player.env.close()
    return rows
