"""Records and tests a saved agent of any kind, on any task."""

from collections.abc import Sequence
from itertools import count, islice
from typing import Any

import numpy as np

from neuro_repro.agents.play import endings, play_trial
from neuro_repro.files import Arrays
from neuro_repro.recording.format import OWN_NAMES, Recording
from neuro_repro.spec.agent import Actor
from neuro_repro.spec.checkpoint import Checkpoint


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
        played = zip(episodes, endings(checkpoint, episodes, seed), strict=True)
        return [
            {"episode": episode, "reward": reward, **phase.env.outcome(info), "steps": steps}
            for episode, (reward, info, steps) in played
        ]
