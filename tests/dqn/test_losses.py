"""Each loss on numbers small enough to work out on paper."""

from math import exp

import pytest
import torch

from neuro_repro.agents.dqn.agent import NegativeLoss, PositiveLoss, ValueLoss
from neuro_repro.agents.dqn.update import value_loss
from neuro_repro.agents.predictive import Batch, Transitions, negative_loss, positive_loss


class Toy:
    """Q(z) = z, and tau(z, a) = z + a."""

    def values(self, latent):
        return latent

    def predict(self, latent, action):
        return latent + action[..., None]


@pytest.fixture
def batch():
    columns = (
        torch.tensor([[[0.0, 0.0], [3.0, 4.0]]], requires_grad=True),  # latent
        torch.tensor([[[0.0, 0.0], [3.0, 5.0]]], requires_grad=True),  # next latent
        torch.tensor([[0, 1]]),  # action
        torch.tensor([[1, 1]]),  # next action
        torch.tensor([[0.0, 1.0]]),  # reward
        torch.tensor([[1.0, 0.0]]),  # continues
        torch.tensor([[2.0, 9.0]]),  # next value
    )
    return Batch(*columns, for_prediction=Transitions(*columns))


def test_value_loss(batch):
    # (0 - (0 + 2))^2, and (4 - 1)^2 where the episode ends.
    assert value_loss(batch, Toy(), ValueLoss(weight=1)).mean() == (4 + 9) / 2


def test_one_step_positive_loss(batch):
    # (0, 0) - (0, 0), and (4, 5) - (3, 5).
    assert positive_loss(batch, Toy(), PositiveLoss(weight=1)).mean() == 1 / 4


def test_the_horizon_term_stops_at_an_ending_and_has_no_gradient(batch):
    # The first error becomes -0.5 * (1, 1).
    loss = positive_loss(batch, Toy(), PositiveLoss(weight=1, horizon=0.5)).mean()
    assert loss == (0.25 + 0.25 + 1) / 4
    loss.backward()
    assert batch.next_latent.grad.tolist() == [[[0.25, 0.25], [-0.5, 0]]]


def test_negative_loss_with_a_zero_distance(batch):
    # The rows are 5 apart; their successors are 0 and 1 away.
    loss = negative_loss(batch, Toy(), NegativeLoss(weight=1, sharpness=0.5)).mean()
    assert loss.item() == pytest.approx(exp(-2.5) + (1 + exp(-0.5)) / 2)
    loss.backward()
    assert batch.next_latent.grad.flatten().tolist() == pytest.approx([0, 0, 0, -0.25 * exp(-0.5)])
