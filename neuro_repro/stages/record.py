"""Stage 2: records the layers that the spec's analyses name, and tests saved agents."""

from collections import defaultdict
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from neuro_repro.spec.analyses import RecordedAnalysis
from neuro_repro.spec.experiment import Experiment
from neuro_repro.stages.outputs import check_free, checkpoint_name, claim, recording_name, write_rows
from neuro_repro.training.checkpoint import Checkpoint
from neuro_repro.workers import Workers

EPISODES_IN_A_JOB = 250


def record_stage(experiment: Experiment, out: Path, pool: Workers) -> None:
    analyses: dict[Path, list[RecordedAnalysis]] = defaultdict(list)
    targets: dict[Path, dict[str, Path]] = defaultdict(dict)
    for analysis in (a for a in experiment.analyses if isinstance(a, RecordedAnalysis)):
        for variant, seed in experiment.runs():
            for phase in analysis.phases_of(variant.phases):
                for number in analysis.chosen(phase.checkpoints):
                    source = out / checkpoint_name(variant, seed, phase, number)
                    analyses[source].append(analysis)
                    targets[source] |= {
                        name: out / recording_name(variant, seed, phase, number, name)
                        for name in analysis.recordings
                    }
    claim(
        out,
        "record",
        [path.relative_to(out).as_posix() for paths in targets.values() for path in paths.values()],
    )
    (out / "recordings").mkdir(exist_ok=True)
    pool.map(f"{__name__}:record_file", [(source, analyses[source], targets[source]) for source in analyses])


def _recorder(checkpoint: Checkpoint) -> Any:
    return resolve_name(f"neuro_repro.recording.{checkpoint.phase.agent.kind}")


def record_file(source: Path, analyses: list[RecordedAnalysis], targets: dict[str, Path]) -> None:
    checkpoint = Checkpoint.load(source)
    for name, recording in _recorder(checkpoint).record(checkpoint, analyses):
        if name in targets:
            recording.save(targets[name])


def evaluate_stage(source: Path, episodes: int, seed: int, out: Path, pool: Workers) -> float:
    """Writes episodes.csv and returns the share of successes."""
    check_free(out, "evaluate", ["episodes.csv"])
    shares = [
        range(first, min(first + EPISODES_IN_A_JOB, episodes))
        for first in range(0, episodes, EPISODES_IN_A_JOB)
    ]
    parts = pool.map(f"{__name__}:evaluate_file", [(source, share, seed) for share in shares])
    rows = [row for part in parts for row in part]
    claim(out, "evaluate", ["episodes.csv"])
    write_rows(out / "episodes.csv", list(rows[0]), rows)
    return sum(row["success"] for row in rows) / episodes


def evaluate_file(source: Path, episodes: range, seed: int) -> list[dict[str, Any]]:
    checkpoint = Checkpoint.load(source)
    return _recorder(checkpoint).evaluate(checkpoint, episodes, seed)
