"""Stage 2: records what the spec's analyses need."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name

from neuro_repro.recording.format import Recording
from neuro_repro.spec.analyses import RecordedAnalysis
from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.layer_analyses import AnyLayer, Lesion
from neuro_repro.spec.plugin import Plugin
from neuro_repro.stages.outputs import checkpoint_name, claim, recording_name
from neuro_repro.training.checkpoint import Checkpoint
from neuro_repro.workers import Workers


def wanted_recordings(experiment: Experiment) -> Iterator[tuple[RecordedAnalysis, str, dict[str, str]]]:
    """Each analysis with each of its checkpoints, and the files of that checkpoint's recordings by name."""
    for analysis in (a for a in experiment.analyses if isinstance(a, RecordedAnalysis)):
        for variant, seed in experiment.runs():
            for phase in analysis.phases_of(variant.phases):
                for number in analysis.chosen(phase.checkpoints):
                    files = {
                        name: recording_name(variant, seed, phase, number, name)
                        for name in analysis.recordings
                    }
                    yield analysis, checkpoint_name(variant, seed, phase, number), files


def record_stage(experiment: Experiment, out: Path, pool: Workers) -> None:
    analyses: dict[str, list[RecordedAnalysis]] = defaultdict(list)
    targets: dict[str, dict[str, str]] = defaultdict(dict)
    for analysis, source, files in wanted_recordings(experiment):
        analyses[source].append(analysis)
        targets[source] |= files
    claim(out, "record", [file for files in targets.values() for file in files.values()])
    (out / "recordings").mkdir(exist_ok=True)
    jobs = [(out, source, experiment.plugin, analyses[source], targets[source]) for source in analyses]
    pool.map(f"{__name__}:record_file", jobs)


def record_file(
    out: Path, source: str, plugin: Plugin | None, analyses: list[RecordedAnalysis], targets: dict[str, str]
) -> None:
    for name, recording in _recordings(Checkpoint.load(out / source, plugin), analyses):
        if name in targets:
            recording.save(out / targets[name])


def _recordings(checkpoint: Checkpoint, analyses: list[RecordedAnalysis]) -> Iterator[tuple[str, Recording]]:
    """Modules are loaded by name, since they bring torch, which the command itself must not load."""
    for name, analysis in {a.recordings[0]: a for a in analyses if isinstance(a, AnyLayer)}.items():
        if isinstance(analysis, Lesion):
            yield name, resolve_name("neuro_repro.stages.lesion:record_lesions")(checkpoint, analysis)
        else:
            layer, record = (
                analysis.layer_of(checkpoint.phase),
                resolve_name("neuro_repro.recording.layers:record_layers"),
            )
            yield name, record(checkpoint, [layer], analysis.steps, checkpoint.seed)[layer]
    if particular := [analysis for analysis in analyses if not isinstance(analysis, AnyLayer)]:
        yield from resolve_name(f"neuro_repro.recording.{checkpoint.phase.agent.kind}:record")(
            checkpoint, particular
        )
