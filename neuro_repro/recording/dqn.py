"""A DQN's responses, to every state of its task or along a greedy run, and its greedy behaviour."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from neuro_repro.agents.dqn.dense import DenseDqn
from neuro_repro.envs.tabular import TabularEnv, Task
from neuro_repro.envs.tasks import make_task
from neuro_repro.recording.format import Recording
from neuro_repro.recording.swap import record_swap
from neuro_repro.spec.dqn_analyses import LayerAnalysis, PreferenceSwap, Splitting
from neuro_repro.streams import stream
from neuro_repro.training.checkpoint import Checkpoint


def record(checkpoint: Checkpoint, analyses: Sequence[LayerAnalysis]) -> Iterator[tuple[str, Recording]]:
    network = DenseDqn(checkpoint.phase, checkpoint.weights)
    task = make_task(checkpoint.phase.env, checkpoint.seed)
    for name, analysis in {analysis.recordings[0]: analysis for analysis in analyses}.items():
        if isinstance(analysis, PreferenceSwap):
            yield name, record_swap(copy.deepcopy(network), task, checkpoint, analysis)
        elif isinstance(analysis, Splitting):
            yield name, _record_walk(network, task, analysis)
        else:  # The states form no sequence, so each is a trial of its own.
            activity = network.activity(analysis.layer, task.images)
            yield name, Recording(activity, np.arange(len(activity)), task.variables)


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


def evaluate(checkpoint: Checkpoint, episodes: range, seed: int) -> list[dict[str, Any]]:
    """An episode is a success if it scores more than a half."""
    task = make_task(checkpoint.phase.env, checkpoint.seed)
    env, policy, rows = TabularEnv(task), _policy(DenseDqn(checkpoint.phase, checkpoint.weights), task), []
    for episode in episodes:
        env.np_random = stream(seed, f"test/trials/{episode}")
        env.reset()
        total, points, steps, terminated, truncated = 0.0, 0.0, 0, False, False
        while not (terminated or truncated):
            points += task.points[env.state, policy[env.state]]
            _, reward, terminated, truncated, _ = env.step(policy[env.state])
            total, steps = total + reward, steps + 1
        rows.append({"episode": episode, "reward": total, "success": int(points > 0.5), "steps": steps})
    return rows
