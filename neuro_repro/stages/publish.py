"""Gathers the results of the papers' specs into the folder that is published."""

import shutil
from pathlib import Path

from neuro_repro.files import replacing
from neuro_repro.spec.load import load_experiment
from neuro_repro.stages.outputs import read_rows, write_rows
from neuro_repro.stages.train import log_rows
from neuro_repro.training.store import Store
from neuro_repro.training.train import train
from neuro_repro.workers import workers

PUBLISHED, AGENTS = Path("paper_figures"), Path("checkpoints")


def publish(out: Path, target: Path) -> None:
    shutil.copytree(out / "figures", target, dirs_exist_ok=True)
    shutil.copytree(out / "tables/seeds", target / "seeds", dirs_exist_ok=True)
    for table in ("runs.csv", "tables/claims.csv", "tables/tests.csv"):
        shutil.copyfile(out / table, target / Path(table).name)


def gather_claims() -> None:
    claims = [row for path in PUBLISHED.glob("*/claims.csv") for row in read_rows(path)]
    write_rows(
        PUBLISHED / "claims.csv",
        list(claims[0]),
        sorted(claims, key=lambda row: (row["paper"], row["panel"])),
    )


def publish_agent(spec: Path, seed: int, store: Path) -> None:
    """Trains one seed of a spec with one setting, and keeps its final weights and its log."""
    (variant,) = load_experiment(spec).variants
    with workers(1) as pool:
        train([variant], [seed], Store(store), pool)
    entry = Store(store).entries(variant.phases, [seed])[seed]
    target = AGENTS / f"{spec.stem}-{seed}"
    with replacing(target.with_suffix(".safetensors")) as draft:
        shutil.copyfile(entry.checkpoint(variant.phases[-1].checkpoints[-1]), draft)
    write_rows(target.with_suffix(".csv"), list(entry.log()[0]), log_rows(entry))
