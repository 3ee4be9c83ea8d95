"""Divides an experiment's unfinished runs into batches that keep every worker busy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil

from neuro_repro.spec.agent import Cost
from neuro_repro.spec.experiment import Variant
from neuro_repro.spec.phase import MEMORY_GB, History, history_of
from neuro_repro.training.store import Store, history_digest


@dataclass(frozen=True)
class Batch:
    label: str  # of the first variant with this history
    history: History
    seeds: list[int]
    steps: float  # expected, for one seed
    cost: Cost

    @property
    def most_seeds(self) -> int:
        return min(self.cost.useful_batch, max(1, int(MEMORY_GB * 1e9 / sum(self.cost.memory.values()))))

    @property
    def seconds(self) -> float:
        seconds = self.steps * (self.cost.shared_seconds + len(self.seeds) * self.cost.run_seconds)
        return float(seconds)  # Progress is reported in these, and dask cannot send numpy's floats.


def waves(
    variants: Sequence[Variant], seeds: Sequence[int], jobs: int, store: Store | None
) -> Iterator[list[Batch]]:
    """One list of batches for each phase, longest first. Identical phases are trained once."""
    for index in range(len(variants[0].phases)):
        groups = []
        firsts: dict[str, Variant] = {}
        for variant in variants:
            firsts.setdefault(history_digest(history_of(variant.phases, index)), variant)
        for variant in firsts.values():
            history, phase = history_of(variant.phases, index), variant.phases[index]
            entries = store.entries(history, seeds) if store else {}
            if unfinished := [seed for seed in seeds if not (entries and entries[seed].is_finished())]:
                epsilon = getattr(phase.agent, "epsilon", 1)
                steps = phase.steps or phase.length * phase.env.episode_length(epsilon)
                groups.append(Batch(variant.label, history, unfinished, steps, phase.cost))
        yield _divided(groups, jobs)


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

    parts = [ceil(len(group.seeds) / group.most_seeds) for group in groups]
    best = batches()
    for _ in range(jobs):
        divisible = [i for i, group in enumerate(groups) if parts[i] < len(group.seeds)]
        if not divisible:
            break
        parts[max(divisible, key=lambda i: groups[i].seconds / parts[i])] += 1
        if finish_seconds(candidate := batches(), jobs) < 0.95 * finish_seconds(best, jobs):
            best = candidate
    return best
