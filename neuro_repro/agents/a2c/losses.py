"""The A2C's losses, on tensors [steps, environments, ...]."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Steps:
    """What a plug-in's loss is given. The first four have gradients."""

    logits: Tensor
    values: Tensor
    features: Tensor  # the encoder's output
    states: Tensor  # the core's hidden state
    actions: Tensor
    rewards: Tensor
    advantages: Tensor
    ended: Tensor


def policy_loss(logits: Tensor, actions: Tensor, advantages: Tensor) -> Tensor:
    return -(logits.log_softmax(-1).gather(-1, actions[..., None])[..., 0] * advantages).mean()


def value_loss(values: Tensor, advantages: Tensor) -> Tensor:
    """The squared distance from the lambda-return, which has no gradient."""
    return (values - (values.detach() + advantages)).square().mean()


def squared_advantage_loss(values: Tensor, advantages: Tensor, gradient: Tensor) -> Tensor:
    """`value_loss` with a gradient through its target too: that of `rollout.squared_advantage_gradient`."""
    return advantages.square().mean() + (gradient * (values - values.detach())).mean()


def entropy(logits: Tensor) -> Tensor:
    return -(logits.softmax(-1) * logits.log_softmax(-1)).sum(-1).mean()


def balance_loss(
    logits: Tensor,
    in_arms: Tensor,
    turns: tuple[int, int],
    over_ranks: Callable[[Tensor], Tensor] = lambda x: x,
) -> Tensor:
    """The squared mean of P(right) - P(left) in the arms. `over_ranks` averages over DDP's ranks."""
    chances, (left, right) = logits.softmax(-1), turns
    own = ((chances[..., right] - chances[..., left]) * in_arms).sum()
    total, count = over_ranks(torch.stack([own.detach(), in_arms.sum().to(own)]))
    # The value is that of all ranks. The gradient is this rank's part, which DDP then averages.
    return ((total + (own - own.detach())) / count.clamp(min=1e-3)).square()
