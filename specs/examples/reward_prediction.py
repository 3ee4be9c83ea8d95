"""A plug-in: a loss that predicts reward, and an analysis. reward-prediction.yaml names this file."""

import numpy as np
from pydantic import Field

from neuro_repro.plugin import Analysis, DqnLoss


class RewardPrediction(DqnLoss):
    """Predicts each step's reward from the latent state and the action."""

    units: int = Field(16, ge=1, le=256)

    def head(self):
        return [self.units, 1]

    def terms(self, batch, networks, head):
        predicted = head(batch.latent, batch.action)[..., 0]
        return (predicted - batch.reward) ** 2


class Dimensionality(Analysis):
    """How many dimensions a layer uses: the participation ratio of its principal variances."""

    measures = ("participation_ratio",)

    def measure(self, recording):
        covariance = np.cov(recording.activity.T)
        return {"participation_ratio": np.trace(covariance) ** 2 / np.sum(covariance**2)}
