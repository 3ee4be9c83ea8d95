"""What a plug-in imports. See docs/plugins.md."""

from neuro_repro.agents.a2c.agent import A2cLoss
from neuro_repro.agents.dqn.agent import DqnLoss
from neuro_repro.analyses.common.plugin import Analysis
from neuro_repro.spec.agent import Actor, Agent
from neuro_repro.spec.layers import Layer
from neuro_repro.tasks.gymnasium.task import Environment
from neuro_repro.tasks.tabular import Mdp, TabularTask

__all__ = ["A2cLoss", "Actor", "Agent", "Analysis", "DqnLoss", "Environment", "Layer", "Mdp", "TabularTask"]
