"""One update of a stack of runs from a batch, whichever form their networks have."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from neuro_repro.agents.dqn.agent import Dqn
from neuro_repro.agents.dqn.dense import DenseDqn
from neuro_repro.agents.predictive import PREDICTIVE_LOSSES, Batch, Networks, Transitions
from neuro_repro.errors import InputError
from neuro_repro.files import Array
from neuro_repro.kernels.matrix import add_means
from neuro_repro.spec.losses import Loss, OwnLoss
from neuro_repro.spec.plugin import blamed


def value_loss(batch: Batch, networks: Networks, _: Loss) -> Tensor:
    """(Q(z, a) - r - discount * Q_target(z', argmax Q(z')))^2"""
    value = networks.values(batch.latent).gather(-1, batch.action[..., None]).squeeze(-1)
    return mse_loss(value, torch.addcmul(batch.reward, batch.continues, batch.next_value), reduction="none")


def loss_function(name: str, options: Loss) -> Callable[[Batch, Networks], Tensor]:
    if not isinstance(options, OwnLoss):
        function = PREDICTIVE_LOSSES.get(name, value_loss)
        return lambda batch, networks: function(batch, networks, options)
    loss, plugin = options.part.build(), options.part.plugin

    def terms(batch: Batch, networks: Networks) -> Tensor:
        with blamed(plugin.name):
            result = loss.terms(batch, networks, partial(networks.head, f"{name}_head"))
        if not isinstance(result, Tensor) or result.shape[: batch.reward.ndim] != batch.reward.shape:
            found = tuple(result.shape) if isinstance(result, Tensor) else type(result).__name__
            raise InputError(
                f"{plugin.name}: `{name}` gave {found}, but its terms must be a tensor [runs, batch, ...], "
                f"here {tuple(batch.reward.shape)}. Leave out any mean or sum over those two axes."
            )
        return result.float().contiguous()

    return terms


class Update:
    def __init__(self, agent: Dqn) -> None:
        self._options, self._blamed = agent.losses.active, agent.losses.blamed
        self._losses = {name: loss_function(name, options) for name, options in self._options.items()}
        self._unchecked = [name for name in agent.losses.own if name in self._options]
        self._grad_outputs: dict[str, Tensor] = {}  # of the weighted mean, with respect to each term

    def __call__(self, batch: Batch, networks: Any, loss_sums: Array) -> None:
        """Also adds each run's losses to `loss_sums` [runs, losses]."""
        while self._unchecked:
            self._check_runs_stay_apart(self._unchecked.pop(), batch, networks)
        roots, grad_outputs = [], []
        for index, (name, loss) in enumerate(self._losses.items()):
            terms = loss(batch, networks)
            add_means(terms.numpy(force=True).reshape(len(terms), -1), loss_sums, index)
            if terms.requires_grad:
                if name not in self._grad_outputs:
                    factor = self._options[name].weight / terms[0].numel()
                    self._grad_outputs[name] = torch.full_like(terms, factor)
                roots.append(terms)
                grad_outputs.append(self._grad_outputs[name])
        if roots:
            with self._blamed():
                torch.autograd.backward(roots, grad_outputs)
            networks.optimizer_step()

    @torch.no_grad()
    def _check_runs_stay_apart(self, name: str, batch: Batch, networks: Networks) -> None:
        """A loss that mixes the runs, or draws from torch's generator, would spoil results unnoticed."""
        alone = replace(_first_run_only(batch), for_prediction=_first_run_only(batch.for_prediction))
        terms, again = (self._losses[name](rows, networks)[0] for rows in (batch, alone))
        if not torch.allclose(terms, again, equal_nan=True):
            raise InputError(
                f"The loss `{name}` gives a run other terms when asked again beside other runs. "
                "It must not combine values along the first axis, the runs, nor use random numbers."
            )


def _first_run_only(transitions: Any) -> Any:
    columns = {field.name: getattr(transitions, field.name).clone() for field in fields(Transitions)}
    for column in columns.values():
        column[1:] = torch.nan if column.is_floating_point() else 0
    return replace(transitions, **columns)


def total_loss(
    network: DenseDqn, target: DenseDqn, agent: Dqn, images: Tensor, next_images: Tensor, *moves: Tensor
) -> Tensor:
    """For a plain module, and transitions that end nothing. `moves`: actions, next actions and rewards."""
    latent, next_latent = network.encoder(images), network.encoder(next_images)
    with torch.no_grad():
        preferred = network.values(next_latent).argmax(1, True)
        next_value = agent.discount * target(next_images).gather(1, preferred)
    batch = Batch.of(latent, next_latent, *moves, torch.ones(len(images)), next_value[:, 0])
    terms = [
        loss.weight * loss_function(name, loss)(batch, network).mean()
        for name, loss in agent.losses.active.items()
    ]
    return torch.stack(terms).sum()
