"""A DQN's response to every state of its task, and its greedy behaviour."""

from typing import Any

import numpy as np
import torch

from neuro_repro.agents.dqn.dense import DenseDqn
from neuro_repro.envs.grid import grid_task
from neuro_repro.envs.tabular import TabularEnv, Task
from neuro_repro.recording.format import Recording
from neuro_repro.spec.dqn import Dqn
from neuro_repro.spec.grid import Grid
from neuro_repro.streams import stream
from neuro_repro.training.checkpoint import Checkpoint

IMAGES_AT_ONCE = 128


def _task(checkpoint: Checkpoint) -> Task:
    return grid_task(checkpoint.phase.parts(Dqn, Grid)[1], checkpoint.seed)


@torch.no_grad()
def _activity(checkpoint: Checkpoint, task: Task, layer: str) -> Any:
    network, outputs = DenseDqn(checkpoint.phase, checkpoint.weights), []
    module = network.get_submodule("encoder.output" if layer == "latent" else layer)
    module.register_forward_hook(lambda _, __, output: outputs.append(output.flatten(1)))
    for images in torch.from_numpy(task.images[:, None]).split(IMAGES_AT_ONCE):
        network(images)
    return torch.cat(outputs).numpy()


def record(checkpoint: Checkpoint, layer: str) -> Recording:
    """One row for each state. They form no sequence, so each is a trial of its own."""
    task = _task(checkpoint)
    return Recording(_activity(checkpoint, task, layer), np.arange(len(task.images)), task.variables)


def evaluate(checkpoint: Checkpoint, episodes: range, seed: int) -> list[dict[str, Any]]:
    task = _task(checkpoint)
    policy = _activity(checkpoint, task, "value.output").argmax(1)
    env, rows = TabularEnv(task), []
    for episode in episodes:
        env.np_random = stream(seed, f"test/trials/{episode}")
        env.reset()
        total, steps, terminated, truncated = 0.0, 0, False, False
        while not (terminated or truncated):
            _, reward, terminated, truncated, _ = env.step(policy[env.state])
            total, steps = total + reward, steps + 1
        rows.append({"episode": episode, "reward": total, "success": int(terminated), "steps": steps})
    return rows
