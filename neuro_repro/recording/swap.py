"""The preference swap of Li & DiCarlo (2008), done to a trained agent."""

import copy
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from neuro_repro.agents.dqn.dense import DenseDqn
from neuro_repro.agents.dqn.update import total_loss
from neuro_repro.envs.tabular.task import Task
from neuro_repro.recording.format import Recording
from neuro_repro.spec.dqn import Dqn
from neuro_repro.spec.dqn_analyses import PreferenceSwap
from neuro_repro.streams import stream
from neuro_repro.training.checkpoint import Checkpoint

LEAST_MOVES_APART = 5
EXPOSURE_RATE = 1e-3


def record_swap(network: DenseDqn, task: Task, checkpoint: Checkpoint, analysis: PreferenceSwap) -> Recording:
    """One unit's responses to P1-P3 and N1-N3, before and after. They are NaN if no unit qualifies."""

    def responses() -> Any:
        rectified = np.maximum(network.activity(analysis.layer, task.images), 0)
        return rectified / np.where(rectified.max(0) == 0, 1, rectified.max(0))

    before, activity = responses(), np.full((12, 1), np.nan, np.float32)
    if choice := choose_unit(before, task):
        unit, preferred, other = choice
        _expose(network, task, swapped_links(task, preferred, other), checkpoint, analysis.updates)
        cells = [*preferred, *other]
        activity[:, 0] = [*before[cells, unit], *responses()[cells, unit]]
    exposed, is_other, position = np.indices((2, 2, 3)).reshape(3, -1)
    return Recording(
        activity,
        np.arange(12),
        {"exposed": exposed == 1, "preferred": is_other == 0, "position": position + 1},
    )


def choose_unit(responses: Any, task: Task) -> tuple[int, Any, Any] | None:
    """Each unit's P is the path of three cells to which it responds most, and its N the path far from P to
    which it responds least. The unit with the greatest contrast is chosen; ties go to the first."""
    neighbours = [
        [n for n in row if n != state and not task.variables["goal"][n]]
        for state, row in enumerate(task.successors)
    ]
    paths = np.array(
        [
            (a, b, c)
            for b, near in enumerate(neighbours)
            if not task.variables["goal"][b]
            for a in near
            for c in near
            if a < c
        ]
    )
    if not len(paths) or not np.isfinite(responses).all():
        return None
    origins = np.indices(task.successors.shape)[0].ravel()
    moves = shortest_path(
        csr_array((np.ones(len(origins)), (origins, task.successors.ravel()))), unweighted=True
    )
    best, contrast = None, 0
    for unit, response in enumerate(responses.T):
        means = response[paths].mean(1)
        preferred = paths[means.argmax()]
        far = np.flatnonzero((moves[preferred].min(0) >= LEAST_MOVES_APART)[paths].all(1))
        if len(far) and means.max() - means[far].min() > contrast:
            best = (unit, preferred, paths[far[means[far].argmin()]])
            contrast = means.max() - means[far].min()
    return best


def swapped_links(task: Task, preferred: Any, other: Any) -> Any:
    """Rows of state, action and next state. A swapped link keeps the action of the one that it replaces."""

    def action(source: int, target: int) -> int:
        return int(np.argmax(task.successors[source] == target))

    links = []
    for (first, second, third), (_, far_second, far_third) in ((preferred, other), (other, preferred)):
        links += [(first, action(first, second), second), (second, action(second, first), first)]
        links += [
            (second, action(second, third), far_third),
            (far_third, action(far_third, far_second), second),
        ]
    return np.array(links, np.int64)


def _expose(network: DenseDqn, task: Task, links: Any, checkpoint: Checkpoint, updates: int) -> None:
    agent, random = checkpoint.phase.agent_as(Dqn), stream(checkpoint.seed, "exposure")
    images, target = torch.from_numpy(task.images[:, None]), copy.deepcopy(network)
    adam = torch.optim.Adam(network.parameters(), EXPOSURE_RATE, fused=True)
    for _ in range(updates):
        state, action, after = torch.from_numpy(links[random.permutation(agent.batch_size) % len(links)]).T
        next_action = torch.from_numpy(random.integers(network.actions, size=len(state)))
        moves = images[state], images[after], action, next_action, torch.zeros(len(state))
        adam.zero_grad()
        total_loss(network, target, agent, *moves).backward()
        adam.step()
