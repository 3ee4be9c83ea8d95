"""Stage 2: records the layers that the spec's analyses name, and tests saved agents."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from neuro_repro.spec.analyses import LayerAnalysis
from neuro_repro.spec.experiment import Experiment
from neuro_repro.stages.outputs import check_free, checkpoint_name, claim, recording_name, write_rows
from neuro_repro.training.checkpoint import Checkpoint
from neuro_repro.workers import Workers

EPISODES_IN_A_JOB = 250


def record_stage(experiment: Experiment, out: Path, pool: Workers) -> None:
    wanted = {
        recording_name(variant, seed, phase, number, analysis.recording): (
            checkpoint_name(variant, seed, phase, number),
            analysis,
        )
        for analysis in experiment.analyses
        if isinstance(analysis, LayerAnalysis)
        for variant, seed in experiment.runs()
        for phase in analysis.phases_of(variant.phases)
        for number in analysis.chosen(phase.checkpoints)
    }
    claim(out, "record", wanted)
    (out / "recordings").mkdir(exist_ok=True)
    jobs = [(out / checkpoint, analysis, out / name) for name, (checkpoint, analysis) in wanted.items()]
    pool.map(f"{__name__}:record_file", jobs)


def _recorder(checkpoint: Checkpoint) -> Any:
    return resolve_name(f"neuro_repro.recording.{checkpoint.phase.agent.kind}")


def record_file(source: Path, analysis: LayerAnalysis, target: Path) -> None:
    checkpoint = Checkpoint.load(source)
    _recorder(checkpoint).record(checkpoint, analysis).save(target)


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
