"""Records and tests a saved agent of any kind, on any task."""

from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import Any

import numpy as np

from neuro_repro.files import Arrays
from neuro_repro.recording.format import OWN_NAMES, Recording
from neuro_repro.spec.agent import Actor
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.task import Env, Moment
from neuro_repro.streams import stream


def record(
    checkpoint: Checkpoint, layers: Sequence[str], steps: int | None, seed: int
) -> dict[str, Recording]:
    """In each state once, or in `steps` of play: see `Phase.recorded_steps`. The seed decides the trials."""
    with checkpoint.phase.agent.blamed():
        actor = checkpoint.actor(layers)
        if steps := checkpoint.phase.recorded_steps(steps):
            return _record_play(checkpoint, actor, layers, steps, seed)
        mdp = checkpoint.phase.env.mdp(checkpoint.seed)
        trial = np.arange(len(mdp.images))  # The states form no sequence, so each is a trial of its own.
        return {layer: Recording(actor.respond(layer, mdp.images), trial, mdp.variables) for layer in layers}


def play_trial(env: Env, actor: Actor, seed: int, trial: int) -> Iterator[Moment]:
    """A trial depends on the seed and its number alone."""
    env.np_random, random = stream(seed, f"test/trials/{trial}"), stream(seed, f"test/actions/{trial}")
    frame, info = env.reset()
    is_start, has_ended = True, False
    while not has_ended:
        action = actor.act(frame, is_start, random)
        next_frame, reward, terminated, truncated, next_info = env.step(action)
        yield Moment(trial, frame, info, action, float(reward), next_info)
        frame, info, is_start, has_ended = next_frame, next_info, False, terminated or truncated


def _record_play(
    checkpoint: Checkpoint, actor: Actor, layers: Sequence[str], steps: int, seed: int
) -> dict[str, Recording]:
    task, trial, last_infos = checkpoint.phase.env, np.empty(steps, np.int64), {}
    activity: Arrays = {}
    variables: Arrays = {}
    with task.test_env(checkpoint.seed) as env:
        moments = (moment for number in count() for moment in play_trial(env, actor, seed, number))
        for step, moment in enumerate(islice(moments, steps)):
            trial[step], last_infos[moment.trial] = moment.trial, moment.next_info
            for layer in layers:
                if not step:
                    activity[layer] = np.empty((steps, len(actor.activity(layer))), np.float32)
                activity[layer][step] = actor.activity(layer)
            for name, value in task.variables_at(moment).items():
                if name not in variables:  # It may be missing at some steps.
                    variables[name] = np.full(steps, np.nan if isinstance(value, float) else value)
                variables[name][step] = value
        while task.trial_variables and "score" not in last_infos[trial[-1]]:
            last_infos[trial[-1]] = next(moments).next_info  # The last trial is played out, for its ending.
    for name, key in task.trial_variables.items():
        variables[name] = np.array([int(info[key]) for info in last_infos.values()])[trial]
    variables = {name: values for name, values in variables.items() if name not in OWN_NAMES}
    return {layer: Recording(activity[layer], trial, variables) for layer in layers}


def evaluate(checkpoint: Checkpoint, episodes: range, seed: int) -> list[dict[str, Any]]:
    """A row for each episode."""
    phase = checkpoint.phase
    with phase.agent.blamed():
        play = _on_mdp if phase.agent.is_memoryless and phase.env.states else _played
        endings = zip(episodes, play(checkpoint, episodes, seed), strict=True)
        return [
            {"episode": episode, "reward": reward, **phase.env.outcome(info), "steps": steps}
            for episode, (reward, info, steps) in endings
        ]


Ending = tuple[float, dict[str, Any], int]  # an episode's return, last `info` and length


def _played(checkpoint: Checkpoint, episodes: range, seed: int) -> Iterator[Ending]:
    actor = checkpoint.actor()
    with checkpoint.phase.env.test_env(checkpoint.seed) as env:
        for episode in episodes:
            moments = list(play_trial(env, actor, seed, episode))
            yield round(sum(moment.reward for moment in moments), 9), moments[-1].next_info, len(moments)


def _on_mdp(checkpoint: Checkpoint, episodes: range, seed: int) -> Iterator[Ending]:
    """A greedy episode is decided by its start, so each start is played once, all side by side."""
    mdp = checkpoint.phase.env.mdp(checkpoint.seed)
    policy = checkpoint.actor().best_actions(mdp.images)
    states, going = mdp.test_starts.copy(), np.arange(len(mdp.test_starts))
    rewards, points, steps = np.zeros(len(states)), np.zeros(len(states)), np.zeros(len(states), int)
    while len(going) and steps[going[0]] < mdp.time_limit:
        move = states[going], policy[states[going]]
        rewards[going] += mdp.rewards[move]
        points[going] += mdp.points[move]
        steps[going] += 1
        states[going], going = mdp.successors[move], going[~mdp.ends[move]]
    for episode in episodes:
        start = stream(seed, f"test/trials/{episode}").choice(len(states))
        yield float(rewards[start]), {"score": float(points[start].clip(0, 1))}, int(steps[start])
