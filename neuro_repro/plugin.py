"""What a plug-in imports. See docs/plugins.md."""

from neuro_repro.spec.extensions import A2cLoss, Analysis, DqnLoss, Environment

__all__ = ["A2cLoss", "Analysis", "DqnLoss", "Environment"]
