"""A spec expanded into its runs."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from neuro_repro.machine import WORKER_GB, default_jobs
from neuro_repro.spec.analysis import Analysis
from neuro_repro.spec.models import SPEC_FORMAT, Spec
from neuro_repro.spec.phase import MEMORY_GB, Phase
from neuro_repro.spec.plugin import Plugin


def slug(text: str) -> str:
    """A file name that is safe whatever the text, and distinct for distinct texts."""
    safe = re.sub(r"^[^A-Za-z0-9]+|[^A-Za-z0-9_.,=-]+", "_", text)[:80]
    return text if safe == text else f"{safe}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def value_label(value: Any) -> str:
    """One spelling for a swept value, however it was written."""

    def plain(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: plain(item) for key, item in part.items()}
        if isinstance(part, list):
            return [plain(item) for item in part]
        try:
            number = float(part)
        except (TypeError, ValueError):
            return part
        return int(number) if number.is_integer() else number

    value = plain(value)
    return value if isinstance(value, str) else json.dumps(value)


def checkpoint_stem(label: str, seed: int, phase: str, number: int | str) -> str:
    """The start of the names of a checkpoint and of its recordings."""
    return f"{slug(label)}/seed-{seed}/{slug(phase)}-{number}"


@dataclass(frozen=True)
class Variant:
    """One condition at one point of the sweep. With a seed, it is a run."""

    condition: str
    point: dict[str, str]  # by the first key of each axis
    swept: dict[str, str]  # with the keys that vary along with those
    phases: tuple[Phase, ...]

    @property
    def label(self) -> str:
        return ",".join([self.condition, *(f"{key}={value}" for key, value in self.point.items())])

    def labels(self, phase: Phase) -> dict[str, Any]:
        """The first columns of an analysis's tables."""
        return {"condition": self.condition, **self.point, "phase": phase.name}

    def stem(self, seed: int, phase: Phase, number: int) -> str:
        return checkpoint_stem(self.label, seed, phase.name, number)

    def checkpoint_file(self, seed: int, phase: Phase, number: int) -> str:
        return f"checkpoints/{self.stem(seed, phase, number)}.safetensors"


@dataclass(frozen=True)
class Experiment:
    spec: Spec
    scale: str
    variants: tuple[Variant, ...]
    plugin: Plugin | None

    @property
    def seeds(self) -> range:
        return self.spec.seed_range

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(variant.condition for variant in self.variants))

    @property
    def size(self) -> str:
        settings, seeds = len(self.variants), self.spec.seeds
        return f"{settings * seeds} runs ({settings} settings x {seeds} seeds)"

    @property
    def default_jobs(self) -> int:
        """A run with DDP has a process for each rank, and one may be allowed more memory than usual."""
        phases = [phase for variant in self.variants for phase in variant.phases]
        extra_gb = max(0, self.spec.memory_gb - MEMORY_GB)
        return default_jobs(WORKER_GB * max(phase.processes for phase in phases) + extra_gb)

    @cached_property
    def analyses(self) -> tuple[Analysis, ...]:
        usual = ["learning_curve", *["transfer"] * (len(self.spec.phases) > 1)]
        return self.spec.analyses or tuple(Analysis.named(kind)() for kind in usual)

    @property
    def settings(self) -> dict[str, Any]:
        """All that its training depends on. Defaults are left out."""
        phases = {v.label: {phase.name: phase.essentials for phase in v.phases} for v in self.variants}
        first: dict[str, Any] = {"first_seed": self.spec.first_seed} if self.spec.first_seed else {}
        if sources := self.variants[0].phases[0].sources:
            first |= {"start_from": [source.sha256 for source in sources.values()]}
        return {"format": SPEC_FORMAT, "seeds": self.spec.seeds, **first, "phases": phases}

    @property
    def questions(self) -> dict[str, Any]:
        """All that its analysis depends on, besides the runs."""
        keys = {"name", "description", "analyses", "claims"}
        return self.spec.model_dump(mode="json", include=keys, exclude_defaults=True)

    def runs(self) -> Iterator[tuple[Variant, int]]:
        return ((variant, seed) for variant in self.variants for seed in self.seeds)
