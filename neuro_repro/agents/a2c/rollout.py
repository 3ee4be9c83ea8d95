"""Collects a rollout, and works out its advantages."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from torch import Tensor

from neuro_repro.files import Array
from neuro_repro.kernels.compiling import kernel


class Outputs(NamedTuple):
    """Of one run's rollout. The first four are [steps, environments, ...], with gradients."""

    logits: Tensor
    values: Tensor
    states: Tensor  # the core's hidden state
    features: Tensor  # the encoder's output
    last_state: Array  # [environments, state size]
    mean_feature: Tensor | None = None  # if the policy has a quicker way to it than `features`


class Policy(Protocol):
    """Some runs' networks over one rollout, with fixed weights. Their environments follow one another."""

    def begin(self, runs: Sequence[Mapping[str, Tensor]], state: Array) -> None: ...

    def step(self, frames: Array, episode_starts: Array) -> Array:
        """The logits for each environment. At `episode_starts` the core starts from zero."""

    def next_values(self, frames: Array, which: Array) -> Array:
        """The values that the environments `which` would have on seeing `frames`. Changes nothing."""

    def outputs(self) -> list[Outputs]: ...


class Rollout(NamedTuple):
    """Each is [steps, environments]."""

    actions: Array
    in_arms: Array
    rewards: Array
    ended: Array  # by either the task or the time limit
    scores: Array
    choices: Array
    bootstrap_values: Array  # the value of what follows a time limit or the last step; otherwise 0

    def split(self, runs: int) -> list["Rollout"]:
        """Copies, so that a run's sums do not depend on how the others lie in memory."""
        width = self.actions.shape[1] // runs
        return [Rollout(*(a[:, run * width : (run + 1) * width].copy() for a in self)) for run in range(runs)]


def collect(policy: Policy, environments: Any, episode_starts: Array, chances: Array) -> Rollout:
    """`chances` [steps, environments], uniform from 0 to 1, decide the actions."""
    rows, bootstrap_values = [], np.zeros(chances.shape, np.float32)
    for step, chance in enumerate(chances):
        actions = sample_actions(policy.step(environments.frames(), episode_starts), chance)
        in_arms = environments.in_arms
        result = environments.step(actions)
        episode_starts = result.terminated | result.truncated
        if len(result.last_frames):
            cut_off = result.truncated
            bootstrap_values[step, cut_off] = policy.next_values(result.last_frames, cut_off)
        rows.append((actions, in_arms, result.reward, episode_starts, result.score, result.choice))
    if (going := ~episode_starts).any():
        bootstrap_values[-1, going] = policy.next_values(environments.frames()[going], going)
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
    carried = discount * gae_lambda * goes_on
    following = rollout.bootstrap_values.copy()
    following[:-1] += goes_on[:-1] * values[1:]
    estimates = rollout.rewards + discount * following - values
    for step in range(len(values) - 2, -1, -1):
        estimates[step] += carried[step] * estimates[step + 1]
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
