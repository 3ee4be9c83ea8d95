"""Stage 2: records what the spec's analyses need."""

from collections import defaultdict
from pathlib import Path

from neuro_repro.analyses.common.recorded import RecordedAnalysis, Take
from neuro_repro.analyses.common.study import Study
from neuro_repro.pipeline.outputs import claim
from neuro_repro.recording.controls import shuffled, untrained_twin
from neuro_repro.recording.record import record
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.plugin import Plugin
from neuro_repro.workers import Workers

# The files to make from one checkpoint: each from a take, or by an analysis's own probe.
Wanted = tuple[dict[Path, Take], dict[Path, RecordedAnalysis]]


def wanted_recordings(experiment: Experiment, out: Path) -> dict[Path, Wanted]:
    wanted: dict[Path, Wanted] = defaultdict(lambda: ({}, {}))
    for analysis in (own for own in experiment.analyses if isinstance(own, RecordedAnalysis)):
        for _, phase, checkpoint, paths in analysis.sources(Study(experiment, out)):
            takes, probes = wanted[checkpoint]
            if analysis.probe_file(phase):
                probes[paths[0]] = analysis
            else:
                takes.update(zip(paths, analysis.takes(phase), strict=True))
    return wanted


def recorded_files(wanted: dict[Path, Wanted], out: Path) -> list[str]:
    return sorted(
        path.relative_to(out).as_posix() for takes, probes in wanted.values() for path in [*takes, *probes]
    )


def record_stage(experiment: Experiment, out: Path, pool: Workers) -> None:
    wanted = wanted_recordings(experiment, out)
    claim(out, "record", recorded_files(wanted, out))
    (out / "recordings").mkdir(exist_ok=True)
    pool.map(record_checkpoint, [(source, experiment.plugin, *files) for source, files in wanted.items()])


def record_checkpoint(
    source: Path, plugin: Plugin | None, takes: dict[Path, Take], probes: dict[Path, RecordedAnalysis]
) -> None:
    checkpoint = Checkpoint.load(source, plugin)
    for path, analysis in probes.items():
        analysis.probe(checkpoint, path)
    # Layers of the same agent are recorded in one run.
    runs: dict[tuple[int | None, str, str], dict[str, Path]] = defaultdict(dict)
    for path, take in takes.items():
        runs[take.steps, take.control, take.layer * (take.control == "shuffled")][take.layer] = path
    for (steps, control, layer), paths in runs.items():
        agent = untrained_twin(checkpoint) if control == "untrained" else checkpoint
        agent = shuffled(agent, layer) if layer else agent
        for name, recording in record(agent, list(paths), steps, agent.seed).items():
            recording.save(paths[name])
