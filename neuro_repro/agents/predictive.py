"""Fang & Stachenfeld's predictive losses, which every deep agent shares, and the transitions that they take.

Each returns its terms as [runs, batch, ...]; a run's loss is the mean of its terms. Leaving the mean
to the caller saves a tenth of the time, because torch's cost here is per operation, not per number.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from neuro_repro.spec.losses import NegativeLoss, PositiveLoss


@dataclass(slots=True)
class Transitions:
    latent: Tensor  # [runs, batch, units]
    next_latent: Tensor
    action: Tensor  # [runs, batch], like all below
    next_action: Tensor
    reward: Tensor
    continues: Tensor  # 0 where the episode ended for good, else 1
    next_value: Tensor  # the target network's discounted value of the online network's best next action


@dataclass(slots=True, kw_only=True)
class Batch(Transitions):
    for_prediction: Transitions  # these transitions, or with `sampling: adjacent` the ones before them

    @classmethod
    def of(cls, *columns: Tensor) -> "Batch":
        """In which all losses see the same transitions."""
        return cls(*columns, for_prediction=Transitions(*columns))


class Networks(Protocol):
    def values(self, latent: Tensor) -> Tensor: ...

    def predict(self, latent: Tensor, action: Tensor) -> Tensor: ...

    def head(self, name: str, latent: Tensor, action: Tensor) -> Tensor: ...


def positive_loss(batch: Batch, networks: Networks, options: PositiveLoss) -> Tensor:
    """(tau(z, a) - z' - horizon * tau(z', a'))^2 for each unit. The last term has no gradient."""
    steps = batch.for_prediction
    target = steps.next_latent
    if options.horizon:
        with torch.no_grad():
            next_prediction = networks.predict(steps.next_latent, steps.next_action)
        target = torch.addcmul(target, steps.continues[..., None], next_prediction, value=options.horizon)
    return mse_loss(networks.predict(steps.latent, steps.action), target, reduction="none")


def negative_loss(batch: Batch, _: Networks, options: NegativeLoss) -> Tensor:
    """exp(-sharpness * |z - z_other|) + exp(-sharpness * |z - z'|), z_other being the row before."""
    others = torch.stack([batch.latent.roll(1, -2), batch.next_latent])
    distances = torch.linalg.vector_norm(others - batch.latent, dim=-1)
    return torch.exp(-options.sharpness * distances).sum(0)


PREDICTIVE_LOSSES: dict[str, Callable[[Batch, Networks, Any], Tensor]] = {
    "positive": positive_loss,
    "negative": negative_loss,
}
