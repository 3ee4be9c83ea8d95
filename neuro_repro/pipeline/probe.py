"""Tests and records one saved agent, outside any spec."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from neuro_repro.errors import InputError
from neuro_repro.recording import record as recorder
from neuro_repro.recording.controls import untrained_twin
from neuro_repro.recording.format import Recording
from neuro_repro.spec.base import Mistake
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.origin import with_task_changed
from neuro_repro.spec.phase import MOST_STEPS
from neuro_repro.spec.plugin import Plugin
from neuro_repro.workers import Workers

EPISODES_IN_A_JOB, MOST_EPISODES = 250, 1_000_000


def open_checkpoint(path: Path, plugin: Path | None, assignments: Sequence[str] = ()) -> Checkpoint:
    code = Plugin.read(plugin) if plugin else None
    checkpoint = Checkpoint.load(path, code)
    return with_task_changed(checkpoint, assignments, code) if assignments else checkpoint


def checkpoints_in(folder: Path) -> dict[str, Path]:
    """By their paths inside it, with numbers in order."""
    inside = (path.relative_to(folder) for path in folder.rglob("*.safetensors"))
    paths = [path for path in inside if not any(part.startswith(".") for part in path.parts)]
    if not paths:
        raise InputError(
            f"{folder}: holds no checkpoint. Give a .safetensors file, or a folder in checkpoints/."
        )
    names = {path.with_suffix("").as_posix(): folder / path for path in paths}
    return dict(sorted(names.items(), key=lambda item: re.sub(r"\d+", lambda n: n[0].zfill(12), item[0])))


def evaluate(checkpoint: Checkpoint, episodes: int, seed: int, pool: Workers) -> list[dict[str, Any]]:
    if not 1 <= episodes <= MOST_EPISODES:
        raise InputError(f"{episodes:,} episodes cannot be played; give 1 to {MOST_EPISODES:,}.")
    numbers = range(episodes)
    parts = (numbers[first : first + EPISODES_IN_A_JOB] for first in numbers[::EPISODES_IN_A_JOB])
    jobs = [(checkpoint, part, seed) for part in parts]
    return [row for part in pool.map(recorder.evaluate, jobs) for row in part]


def checked_layers(checkpoint: Checkpoint, layers: Sequence[str], steps: int | None) -> list[str]:
    """Without any, the agent's main layer."""
    if steps is not None and not 1 <= steps <= MOST_STEPS:
        raise InputError(f"{steps:,} steps cannot be recorded; give 1 to {MOST_STEPS:,}.")
    layers = list(dict.fromkeys(layers)) or [checkpoint.phase.agent.main_layer]
    try:
        for layer in layers:
            checkpoint.phase.check_recording(layer, steps)
    except Mistake as mistake:
        raise InputError(f"Cannot record this: {mistake}.") from None
    return layers


def record_file(
    path: Path,
    plugin: Path | None,
    assignments: Sequence[str],
    layers: Sequence[str],
    steps: int | None,
    seed: int,
    untrained: bool,
) -> dict[str, Recording]:
    agent = open_checkpoint(path, plugin, assignments)
    layers = checked_layers(agent, layers, steps)
    return recorder.record(untrained_twin(agent) if untrained else agent, layers, steps, seed)
