"""Goes through the recordings that an analysis asked for."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from neuro_repro.recording.format import Recording
from neuro_repro.spec.analyses import RecordedAnalysis
from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.phase import Phase
from neuro_repro.stages.analyse.findings import identity
from neuro_repro.stages.outputs import recording_name


def recording_paths(
    analysis: RecordedAnalysis, experiment: Experiment, out: Path
) -> Iterator[tuple[Any, Phase, list[Path]]]:
    for variant, seed in experiment.runs():
        for phase in analysis.phases_of(variant.phases):
            for number in analysis.chosen(phase.checkpoints):
                paths = [
                    out / recording_name(variant, seed, phase, number, name) for name in analysis.recordings
                ]
                yield identity(variant, phase) | {"seed": seed, "checkpoint": number}, phase, paths


def recordings(
    analysis: RecordedAnalysis, experiment: Experiment, out: Path
) -> Iterator[tuple[Any, Recording]]:
    return ((run, Recording.load(path)) for run, _, (path,) in recording_paths(analysis, experiment, out))


def before_and_after(
    analysis: RecordedAnalysis, experiment: Experiment, out: Path
) -> Iterator[tuple[Any, Recording, Recording]]:
    """For an analysis that compares two checkpoints."""
    pairs = recordings(analysis, experiment, out)
    return ((run, before, after) for (_, before), (run, after) in zip(pairs, pairs, strict=True))
