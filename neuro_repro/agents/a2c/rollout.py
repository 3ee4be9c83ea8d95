"""Collects a rollout, and works out its advantages."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from torch import Tensor

from neuro_repro.files import Array
from neuro_repro.kernels.compiling import kernel
from neuro_repro.tasks.batch import EnvBatch


class Policy(Protocol):
    """The network over one rollout, during which its weights stay fixed."""

    def begin(self, weights: Mapping[str, Tensor], state: Array) -> None: ...

    def step(self, frames: Array, episode_starts: Array) -> Array:
        """The logits for each environment. At `episode_starts` the GRU starts from zero."""

    def next_values(self, frames: Array, which: Array) -> Array:
        """The values that the environments `which` would have on seeing `frames`. Changes nothing."""

    def outputs(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """All steps' logits and values with gradients, the GRU's states, and the mean of its input."""


@dataclass(frozen=True)
class Rollout:
    """Each is [steps, environments]."""

    actions: Array
    in_arms: Array
    rewards: Array
    ended: Array  # by either the task or the time limit
    scores: Array
    choices: Array
    bootstrap_values: Array  # the value of what follows a time limit or the last step; otherwise 0


def collect(policy: Policy, environments: EnvBatch, episode_starts: Array, chances: Array) -> Rollout:
    """`chances` [steps, environments], uniform from 0 to 1, decide the actions."""
    rows, bootstrap_values = [], np.zeros(chances.shape, np.float32)
    for step, chance in enumerate(chances):
        actions = sample_actions(policy.step(environments.frames(), episode_starts), chance)
        in_arms = environments.in_arms
        result = environments.step(actions)
        episode_starts = result.terminated | result.truncated
        if len(result.last_frames):
            bootstrap_values[step, result.truncated] = policy.next_values(
                result.last_frames, result.truncated
            )
        rows.append((actions, in_arms, result.reward, episode_starts, result.score, result.choice))
    if not episode_starts.all():
        bootstrap_values[-1, ~episode_starts] = policy.next_values(
            environments.frames()[~episode_starts], ~episode_starts
        )
    return Rollout(*map(np.stack, zip(*rows, strict=True)), bootstrap_values)  # type: ignore[call-arg]


@kernel
def sample_actions(logits: Array, chances: Array) -> Array:
    actions = np.zeros(len(logits), np.int64)
    cumulative = np.empty(logits.shape[1])
    for i in range(len(logits)):
        total = 0.0
        for action in range(len(cumulative)):
            total += np.exp(np.float64(logits[i, action] - logits[i].max()))
            cumulative[action] = total
        while actions[i] < len(cumulative) - 1 and cumulative[actions[i]] <= chances[i] * total:
            actions[i] += 1
    return actions


def advantages(rollout: Rollout, values: Array, discount: float, gae_lambda: float) -> Array:
    """Generalised advantage estimates (Schulman et al. 2016)."""
    goes_on = ~rollout.ended
    following = rollout.bootstrap_values.copy()
    following[:-1] += goes_on[:-1] * values[1:]
    estimates = rollout.rewards + discount * following - values
    for step in range(len(values) - 2, -1, -1):
        estimates[step] += discount * gae_lambda * goes_on[step] * estimates[step + 1]
    return estimates.astype(np.float32)


def squared_advantage_gradient(
    rollout: Rollout, estimates: Array, discount: float, gae_lambda: float
) -> Array:
    """Of the sum of the squared `estimates`, for each step's value. Bootstrapped values get none."""
    goes_on = ~rollout.ended
    # A step's temporal difference is part of every earlier estimate in its trial.
    of_differences = 2 * estimates.astype(np.float64)
    for step in range(1, len(estimates)):
        of_differences[step] += discount * gae_lambda * goes_on[step - 1] * of_differences[step - 1]
    gradient = -of_differences
    gradient[1:] += discount * goes_on[:-1] * of_differences[:-1]
    return gradient.astype(np.float32)
