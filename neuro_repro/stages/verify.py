"""Checks what is published in the current folder. Each check yields what it finds wrong."""

import hashlib
import random
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from neuro_repro.errors import InputError
from neuro_repro.spec.load import load_experiment
from neuro_repro.stages.outputs import read_rows
from neuro_repro.stages.publish import AGENTS, PUBLISHED
from neuro_repro.training.checkpoint import Checkpoint
from neuro_repro.training.store import Store
from neuro_repro.workers import Workers

# No stage writes this list: a stage that reran to other bytes would otherwise still pass.
HASHES = PUBLISHED / "SHA256SUMS"
RUNS_RETRAINED = 4


def _hashes_now() -> dict[str, str]:
    paths = sorted(path for folder in (PUBLISHED, AGENTS) for path in folder.rglob("[!.]*.*"))
    results = [path for path in paths if path.is_file() and path.suffix != ".md"]
    return {path.as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in results}


def accept_hashes() -> None:
    HASHES.write_text(
        "".join(f"{digest}  {name}\n" for name, digest in _hashes_now().items()), encoding="utf-8"
    )


def wrong_hashes() -> Iterator[str]:
    if not HASHES.exists():
        raise InputError(f"{HASHES}: not found. Run verify in the root of a neuro-repro checkout.")
    listed = {line[66:]: line[:64] for line in HASHES.read_text(encoding="utf-8").splitlines()}
    found = _hashes_now()
    for name in sorted(listed.keys() | found.keys()):
        if listed.get(name) != found.get(name):
            problem = (
                "is missing"
                if name not in found
                else "differs from its hash"
                if name in listed
                else "has no hash"
            )
            yield f"{name} {problem}"


def wrong_figures(pool: Workers) -> Iterator[str]:
    charts = sorted(PUBLISHED.glob("*/*.json"))
    with TemporaryDirectory() as scratch:
        pool.map("neuro_repro.figures.draw:draw", [(chart, Path(scratch, chart.parent)) for chart in charts])
        for figure in (chart.with_suffix(suffix) for chart in charts for suffix in (".png", ".pdf")):
            if Path(scratch, figure).read_bytes() != figure.read_bytes():
                yield f"{figure} differs when redrawn from its table"


def wrong_runs(pool: Workers) -> Iterator[str]:
    """Retrains some runs, drawn anew each time, without the store."""
    published = [
        (path.parent.name, row) for path in sorted(PUBLISHED.glob("*/runs.csv")) for row in read_rows(path)
    ]
    drawn = random.SystemRandom().sample(published, min(RUNS_RETRAINED, len(published)))
    runs = []
    for name, row in drawn:
        variants = load_experiment(Path("specs", f"{name}.yaml")).variants
        for variant in variants:
            names = [phase.name for phase in variant.phases]
            if ({"condition": variant.condition} | variant.point).items() <= row.items() and row[
                "phase"
            ] in names:
                label = f"{name}: {variant.label}, seed {row['seed']}, phase {row['phase']}"
                runs.append((label, variant.phases[: names.index(row["phase"]) + 1], int(row["seed"]), row))
                break
        else:
            yield f"specs/{name}.yaml no longer has the run {row['condition']}, phase {row['phase']}"
    with TemporaryDirectory() as store:
        for depth in range(1, max((len(run[1]) for run in runs), default=0) + 1):
            jobs = [
                (Store(Path(store, str(i))), h[:depth], [seed])
                for i, (_, h, seed, _) in enumerate(runs)
                if len(h) >= depth
            ]
            pool.map("neuro_repro.training.fit:fit", jobs, lambda _: None)
        for index, (label, history, seed, row) in enumerate(runs):
            entry = Store(Path(store, str(index))).entries(history, [seed])[seed]
            if Checkpoint.load(entry.checkpoint(history[-1].checkpoints[-1])).sha256 != row["weights_sha256"]:
                yield f"{label} trains to other weights"
