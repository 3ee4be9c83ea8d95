"""Divides an experiment's unfinished runs into batches that keep every worker busy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import ceil

from neuro_repro.envs.tabular.kinds import make_task
from neuro_repro.spec.base import Settings
from neuro_repro.spec.cost import Cost, cost
from neuro_repro.spec.experiment import Variant
from neuro_repro.spec.gym import Gym
from neuro_repro.spec.phase import History, Phase
from neuro_repro.training.store import Store, history_digest


@dataclass(frozen=True)
class Batch:
    history: History
    seeds: list[int]
    steps: float  # expected, for one seed
    cost: Cost

    @property
    def seconds(self) -> float:
        return self.steps * (self.cost.shared_seconds + len(self.seeds) * self.cost.run_seconds)


def waves(
    variants: Sequence[Variant], seeds: Sequence[int], jobs: int, store: Store | None
) -> Iterator[list[Batch]]:
    """One list of batches for each phase, longest first. Identical phases are trained once."""
    for depth in range(1, len(variants[0].phases) + 1):
        groups = []
        for history in {history_digest(v.phases[:depth]): v.phases[:depth] for v in variants}.values():
            entries = store.entries(history, seeds) if store else {}
            if unfinished := [seed for seed in seeds if not (entries and entries[seed].is_finished())]:
                groups.append(Batch(history, unfinished, _expected_steps(history[-1]), cost(history[-1])))
        yield _divided(groups, jobs)


def _expected_steps(phase: Phase) -> float:
    if isinstance(phase.env, Gym):
        return phase.steps or phase.length * min(phase.env.time_limit, 100)  # a guess
    return phase.steps or phase.length * _episode_length(phase.env)


@lru_cache
def _episode_length(task: Settings) -> float:
    return make_task(task, 0).random_episode_length()


def finish_seconds(batches: Sequence[Batch], jobs: int) -> float:
    busy = [0.0] * jobs
    for batch in batches:
        busy[busy.index(min(busy))] += batch.seconds
    return max(busy)


def _divided(groups: list[Batch], jobs: int) -> list[Batch]:
    """Larger batches cost less for each run, so groups are split only if the wave then ends sooner."""

    def batches() -> list[Batch]:
        split = [
            replace(g, seeds=g.seeds[i::n]) for g, n in zip(groups, parts, strict=True) for i in range(n)
        ]
        return sorted(split, key=lambda batch: -batch.seconds)

    parts = [ceil(len(group.seeds) / group.cost.largest_batch) for group in groups]
    best = batches()
    for _ in range(jobs):
        divisible = [i for i, group in enumerate(groups) if parts[i] < len(group.seeds)]
        if not divisible:
            break
        parts[max(divisible, key=lambda i: groups[i].seconds / parts[i])] += 1
        if finish_seconds(candidate := batches(), jobs) < 0.95 * finish_seconds(best, jobs):
            best = candidate
    return best
