"""A saved agent playing its task: its behaviour and its activity. The towers are drawn by PyBullet."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from itertools import count, islice
from numbers import Real
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from neuro_repro.envs.gym import ImageEnv
from neuro_repro.envs.tabular.kinds import make_task
from neuro_repro.envs.tabular.task import TabularEnv
from neuro_repro.envs.towers.env import TowersEnv
from neuro_repro.files import Arrays
from neuro_repro.kernels.matrix import Array
from neuro_repro.recording.actors import Actor, make_actor
from neuro_repro.recording.format import OWN_NAMES, Recording
from neuro_repro.spec.gym import Gym
from neuro_repro.spec.towers import Towers
from neuro_repro.streams import stream
from neuro_repro.training.checkpoint import Checkpoint

TOWERS_ENDING = ("success", "choice", "left_towers", "right_towers")


class Moment(NamedTuple):
    trial: int
    frame: Array
    info: dict[str, Any]
    action: int
    reward: float  # for that action
    next_info: dict[str, Any]


_towers: dict[Towers, TowersEnv] = {}


def _opened_env(checkpoint: Checkpoint) -> AbstractContextManager[gymnasium.Env[Any, Any]]:
    task = checkpoint.phase.env
    if not isinstance(task, Towers):
        return closing(
            ImageEnv(task) if isinstance(task, Gym) else TabularEnv(make_task(task, checkpoint.seed))
        )
    # The last maze stays open: drawing takes most of the time, and the next agent meets the same scenes.
    if task not in _towers:
        if _towers:
            _towers.popitem()[1].close()
        _towers[task] = TowersEnv("pybullet", frames_remembered=70_000, **task.model_dump())
    return nullcontext(_towers[task])


def play_trial(env: gymnasium.Env[Any, Any], actor: Actor, seed: int, trial: int) -> Iterator[Moment]:
    """A trial depends on the seed and its number alone."""
    env.np_random, chances = stream(seed, f"test/trials/{trial}"), stream(seed, f"test/actions/{trial}")
    frame, info = env.reset()
    fresh, ended = True, False
    while not ended:
        action = actor.act(frame, fresh, chances)
        next_frame, reward, terminated, truncated, next_info = env.step(action)
        yield Moment(trial, frame, info, action, float(reward), next_info)
        frame, info, fresh, ended = next_frame, next_info, False, terminated or truncated


def play_episodes(checkpoint: Checkpoint, episodes: range, seed: int) -> list[dict[str, Any]]:
    """For the towers and for Gymnasium's tasks, where an episode is a success if it scores over a half."""
    actor, rows = make_actor(checkpoint, ()), []
    with _opened_env(checkpoint) as env:
        for episode in episodes:
            moments = list(play_trial(env, actor, seed, episode))
            info, reward = moments[-1].next_info, round(sum(moment.reward for moment in moments), 9)
            if isinstance(env, TowersEnv):
                ending = {key: int(info[key]) for key in TOWERS_ENDING}
            else:
                ending = {"success": int(info["score"] > 0.5), "score": info["score"]}
            rows.append({"episode": episode, "reward": reward, **ending, "steps": len(moments)})
    return rows


def play_steps(checkpoint: Checkpoint, layers: Sequence[str], steps: int, seed: int) -> dict[str, Recording]:
    actor, trial = make_actor(checkpoint, layers), np.empty(steps, np.int64)
    activity: Arrays = {}
    variables: Arrays = {}
    with _opened_env(checkpoint) as env:
        describe = _towers_variables if isinstance(env, TowersEnv) else _variables
        moments = (moment for number in count() for moment in play_trial(env, actor, seed, number))
        endings = {}
        for step, moment in enumerate(islice(moments, steps)):
            endings[moment.trial] = moment.next_info
            trial[step], responses = moment.trial, actor.activity()
            for layer in layers:
                if not step:
                    activity[layer] = np.empty((steps, responses[layer].shape[1]), np.float32)
                activity[layer][step] = responses[layer][0]
            for name, value in describe(moment).items():
                if name not in variables:  # It may be missing at some steps.
                    variables[name] = (
                        np.full(steps, np.nan) if isinstance(value, float) else np.full(steps, value)
                    )
                variables[name][step] = value
        if isinstance(env, TowersEnv):
            while "choice" not in endings[trial[-1]]:  # The last trial is played out, for its ending.
                endings[trial[-1]] = next(moments).next_info
            for name, key in {"choice": "choice", "outcome": "success"}.items():
                variables[name] = np.array([int(ending[key]) for ending in endings.values()])[trial]
    return {layer: Recording(activity[layer], trial, variables) for layer in layers}


def _towers_variables(moment: Moment) -> dict[str, Any]:
    info = moment.info
    return {
        "evidence": info["evidence"],
        "position": info["position"],
        "luminance": moment.frame.mean(),
        "in_arms": info["in_arms"],
        "heading": info["heading"],
        "action": moment.action,
    }


def _variables(moment: Moment) -> dict[str, Any]:
    """The numbers in `info`, and what the agent did and got."""
    numbers = {
        name: float(value)
        for name, value in moment.info.items()
        if isinstance(value, Real | np.bool_) and str(name).isidentifier() and name not in OWN_NAMES
    }
    return numbers | {"action": moment.action, "reward": moment.reward}
