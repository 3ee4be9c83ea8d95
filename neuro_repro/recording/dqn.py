"""A DQN's responses, to every state of its task or along a greedy run, and its greedy behaviour."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from neuro_repro.agents.dqn.dense import DenseDqn
from neuro_repro.envs.tabular.kinds import make_task
from neuro_repro.envs.tabular.task import Task
from neuro_repro.recording.format import Recording
from neuro_repro.recording.swap import record_swap
from neuro_repro.spec.dqn_analyses import LayerAnalysis, PreferenceSwap, Splitting
from neuro_repro.streams import stream
from neuro_repro.training.checkpoint import Checkpoint


def record(checkpoint: Checkpoint, analyses: Sequence[LayerAnalysis]) -> Iterator[tuple[str, Recording]]:
    network = DenseDqn(checkpoint.phase, checkpoint.weights)
    task = make_task(checkpoint.phase.env, checkpoint.seed)
    wanted = {name: analysis for analysis in analyses for name in analysis.recordings}
    for name, analysis in wanted.items():
        if isinstance(analysis, PreferenceSwap):
            yield name, record_swap(copy.deepcopy(network), task, checkpoint, analysis)
        elif isinstance(analysis, Splitting):
            yield name, _record_walk(network, task, analysis)
        else:
            agent = checkpoint if name == analysis.layer else _shuffled(checkpoint, analysis.layer)
            yield name, record_states(agent, analysis.layer)


def _shuffled(checkpoint: Checkpoint, layer: str) -> Checkpoint:
    network = checkpoint.phase.layers[layer][0].partition(".")[0]
    weights = {
        name: stream(checkpoint.seed, f"shuffled/{name}").permuted(array)
        for name, array in checkpoint.weights.items()
        if name.startswith(f"{network}.")
    }
    return replace(checkpoint, weights=checkpoint.weights | weights)


def record_states(checkpoint: Checkpoint, layer: str) -> Recording:
    """The states form no sequence, so each is a trial of its own."""
    task = make_task(checkpoint.phase.env, checkpoint.seed)
    activity = DenseDqn(checkpoint.phase, checkpoint.weights).activity(layer, task.images)
    return Recording(activity, np.arange(len(activity)), task.variables)


def _policy(network: DenseDqn, task: Task) -> Any:
    return network.activity("value.output", task.images).argmax(1)


def _record_walk(network: DenseDqn, task: Task, analysis: Splitting) -> Recording:
    policy, path = _policy(network, task), [task.starts[0]]
    while len(path) < analysis.steps:
        path.append(task.successors[path[-1], policy[path[-1]]])
    activity = network.activity(analysis.layer, task.images[path], torch.from_numpy(policy[path]))
    variables = {name: values[path] for name, values in task.variables.items()}
    return Recording(
        activity, np.zeros(len(path), int), variables | {"reward": task.rewards[path, policy[path]]}
    )


def evaluate_on_table(checkpoint: Checkpoint, episodes: range, seed: int) -> list[dict[str, Any]]:
    """An episode is a success if it scores 1, or in a task without endings, more than a half."""
    task = make_task(checkpoint.phase.env, checkpoint.seed)
    policy = _policy(DenseDqn(checkpoint.phase, checkpoint.weights), task)
    # A greedy episode is decided by its start, so each start is played once, all side by side.
    states, going = task.test_starts.copy(), np.arange(len(task.test_starts))
    rewards, points, steps = np.zeros(len(states)), np.zeros(len(states)), np.zeros(len(states), int)
    while len(going) and steps[going[0]] < task.time_limit:
        move = states[going], policy[states[going]]
        rewards[going] += task.rewards[move]
        points[going] += task.points[move]
        steps[going] += 1
        states[going], going = task.successors[move], going[~task.ends[move]]
    starts = [stream(seed, f"test/trials/{episode}").choice(len(states)) for episode in episodes]
    scores = points.clip(0, 1)
    successes = scores == 1 if task.ends.any() else scores > 0.5
    return [
        {
            "episode": episode,
            "reward": float(rewards[i]),
            "success": int(successes[i]),
            "score": float(scores[i]),
            "steps": int(steps[i]),
        }
        for episode, i in zip(episodes, starts, strict=True)
    ]
