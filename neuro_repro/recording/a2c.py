"""A towers agent's behaviour and activity in PyBullet."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
import torch

from neuro_repro.agents.a2c.fast import FastPolicy
from neuro_repro.agents.a2c.parameters import untrained_weights
from neuro_repro.agents.a2c.rollout import sample_actions
from neuro_repro.envs.towers.env import TowersEnv
from neuro_repro.kernels.matrix import Array
from neuro_repro.recording.format import Recording
from neuro_repro.spec.a2c import A2c
from neuro_repro.spec.towers import Towers
from neuro_repro.spec.towers_analyses import ActivityAnalysis, Behaviour
from neuro_repro.streams import stream
from neuro_repro.training.checkpoint import Checkpoint


class Moment(NamedTuple):
    frame: Array
    info: dict[str, Any]
    activity: dict[str, Array]  # in response to this frame
    reward: float  # for the action that follows
    next_info: dict[str, Any]


class Player:
    """Plays trials with the sampled policy. A trial depends on the seed and its number alone."""

    def __init__(self, checkpoint: Checkpoint, untrained: bool = False) -> None:
        phase = checkpoint.phase
        task = phase.env_as(Towers)
        self.env = TowersEnv("pybullet", frames_remembered=50_000, **task.model_dump())
        self._policy = FastPolicy(phase, task.time_limit, 1)
        saved = {name: torch.tensor(array) for name, array in checkpoint.weights.items()}
        state = np.zeros((1, phase.agent_as(A2c).core_size), np.float32)
        self._policy.begin(untrained_weights(phase, checkpoint.seed) if untrained else saved, state)

    def play(self, seed: int, trial: int) -> Iterator[Moment]:
        self.env.np_random = stream(seed, f"test/trials/{trial}")
        chances = stream(seed, f"test/actions/{trial}")
        self._policy.rewind()
        frame, info = self.env.reset()
        fresh, ended = np.ones(1, bool), False
        while not ended:
            action = sample_actions(self._policy.step(frame[None, ..., 0], fresh), chances.random(1))
            next_frame, reward, terminated, truncated, next_info = self.env.step(action[0])
            yield Moment(frame, info, self._policy.activity(), reward, next_info)
            frame, info, fresh[0], ended = next_frame, next_info, False, terminated or truncated

    def outcomes(self, seed: int, trials: range) -> list[dict[str, Any]]:
        rows = []
        for trial in trials:
            moments = list(self.play(seed, trial))
            ending = {
                key: int(moments[-1].next_info[key])
                for key in ("success", "choice", "left_towers", "right_towers")
            }
            reward = round(sum(moment.reward for moment in moments), 9)
            rows.append({"episode": trial, "reward": reward, **ending, "steps": len(moments)})
        return rows

    def layers(self, seed: int, steps: int) -> dict[str, Recording]:
        moments = ((trial, moment) for trial in count() for moment in self.play(seed, trial))
        rows = [
            (trial, m.info["evidence"], m.info["position"], m.frame.mean(), m.info["in_arms"], m.activity)
            for trial, m in islice(moments, steps)
        ]
        trial, *columns, activities = zip(*rows, strict=True)
        variables = dict(
            zip(("evidence", "position", "luminance", "in_arms"), map(np.array, columns), strict=True)
        )
        return {
            name: Recording(np.concatenate([a[name] for a in activities]), np.array(trial), variables)
            for name in activities[0]
        }


def record(
    checkpoint: Checkpoint, analyses: Sequence[ActivityAnalysis | Behaviour]
) -> Iterator[tuple[str, Recording]]:
    """Both layers are recorded in one go, so this may give more than was asked for."""
    for untrained in (False, True):
        player, done = Player(checkpoint, untrained), set()
        for analysis in analyses:
            if isinstance(analysis, Behaviour):
                (name,) = analysis.recordings
                if analysis.untrained == untrained and name not in done:
                    rows = player.outcomes(checkpoint.seed, range(analysis.trials))
                    variables = {key: np.array([row[key] for row in rows]) for key in rows[0]}
                    done.add(name)
                    yield (
                        name,
                        Recording(np.empty((len(rows), 0), np.float32), variables.pop("episode"), variables),
                    )
            elif analysis.recording_of(analysis.layer, untrained) in set(analysis.recordings) - done:
                for layer, recording in player.layers(checkpoint.seed, analysis.steps).items():
                    done.add(analysis.recording_of(layer, untrained))
                    yield analysis.recording_of(layer, untrained), recording
        player.env.close()


def evaluate(checkpoint: Checkpoint, episodes: range, seed: int) -> list[dict[str, Any]]:
    player = Player(checkpoint)
    with closing(player.env):
        return player.outcomes(seed, episodes)
