"""Gathers the results of the papers' specs into the folder that is published."""

import shutil
from pathlib import Path

from neuro_repro.files import replacing
from neuro_repro.spec.load import load_experiment
from neuro_repro.stages.outputs import checkpoint_name, read_rows, write_rows
from neuro_repro.stages.train import RUN, log_rows, write_settings
from neuro_repro.training.store import Store
from neuro_repro.training.train import train
from neuro_repro.workers import workers

PUBLISHED, AGENTS = Path("paper_figures"), Path("checkpoints")


def publish(out: Path, target: Path) -> None:
    shutil.copytree(out / "figures", target, dirs_exist_ok=True)
    left_out = shutil.ignore_patterns("charts", "report.json")
    shutil.copytree(out / "tables", target, ignore=left_out, dirs_exist_ok=True)
    for runs in out.glob("runs.csv"):
        shutil.copyfile(runs, target / runs.name)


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


def gather_agents(spec: Path, out: Path) -> None:
    """Lays the published agents out as the first stage of `run` would have left them."""
    experiment = load_experiment(spec)
    (variant,), rows = experiment.variants, []
    (phase,) = variant.phases
    for seed in experiment.seeds:
        source = AGENTS / f"{spec.stem}-{seed}"
        with replacing(out / checkpoint_name(variant, seed, phase, phase.checkpoints[-1])) as draft:
            shutil.copyfile(source.with_suffix(".safetensors"), draft)
        run = {"condition": variant.condition, "seed": seed, "phase": phase.name}
        rows += [run | row for row in read_rows(source.with_suffix(".csv"))]
    write_rows(out / "log.csv", list(rows[0]), rows)
    write_rows(out / "diverged.csv", RUN, [])
    write_settings(experiment, out)
