"""Gathers the results of the papers' specs into the folders that are published."""

import hashlib
import json
import shutil
from collections import Counter
from itertools import chain
from pathlib import Path
from zipfile import ZipFile

from neuro_repro.files import copy_file, file_digest, write_text
from neuro_repro.fingerprint import digest
from neuro_repro.machine import default_jobs
from neuro_repro.pipeline.gallery import gallery
from neuro_repro.pipeline.train import RUN, log_rows, write_settings
from neuro_repro.spec.load import load_experiment
from neuro_repro.tables import read_rows, write_table
from neuro_repro.training.store import Store
from neuro_repro.training.train import train
from neuro_repro.workers import workers

PUBLISHED, AGENTS = Path("paper_figures"), Path("checkpoints")
RECORDINGS = "recordings.sha256"


def publish(out: Path, target: Path, stamp: Path | None = None) -> None:
    """`stamp` gets a digest of the result, on which the next stage of a pipeline can depend."""
    shutil.copytree(out / "figures", target, dirs_exist_ok=True)
    left_out = shutil.ignore_patterns("charts", "report.json")
    shutil.copytree(out / "tables", target, ignore=left_out, dirs_exist_ok=True)
    for runs in out.glob("runs.csv"):
        copy_file(runs, target / runs.name)
    # The recordings are too large to publish. Their hash lets `verify` tell whether they are what differs.
    contents = hashlib.sha256()
    for path in sorted(out.glob("recordings/**/*.npz")):
        with ZipFile(path) as recording:  # Only its contents: the zip's headers vary with Python's version.
            for name in recording.namelist():
                contents.update(name.encode() + recording.read(name))
    write_text(target / RECORDINGS, contents.hexdigest() + "\n")
    if stamp:
        write_text(stamp, digest([file_digest(path) for path in sorted(target.rglob("*.*"))]) + "\n")


def keyed(claims: list[dict[str, str]]) -> dict[str, dict[str, str]]:
    """By paper and panel. A panel's later claims are numbered: `towers/8`, `towers/8 (2)`."""
    seen: Counter[str] = Counter()
    found = {}
    for row in claims:
        seen[key := f"{row['paper']}/{row['panel']}"] += 1
        found[key + f" ({seen[key]})" * (seen[key] > 1)] = row
    return found


def gather_claims() -> None:
    """Writes claims.csv, the same numbers as DVC's metrics, and the gallery."""
    by_spec = {path.parent: read_rows(path) for path in sorted(PUBLISHED.glob("*/claims.csv"))}
    claims = sorted(chain(*by_spec.values()), key=lambda row: (row["paper"], row["panel"]))
    write_table(PUBLISHED / "claims.csv", max((list(row) for row in claims), key=len), claims)
    metrics: dict[str, dict[str, dict[str, float]]] = {}
    for key, row in keyed(claims).items():
        numbers = {name: float(row[name]) for name in ("value", "low", "high") if row[name]}
        numbers["reproduced"] = int(row["verdict"] == "reproduced")
        metrics.setdefault(row["paper"], {})[key.partition("/")[2]] = numbers
    write_text(PUBLISHED / "claims.json", json.dumps(metrics, indent=1) + "\n")
    write_text(PUBLISHED / "README.md", "\n\n".join(gallery(by_spec)) + "\n")


def publish_agent(spec: Path, seed: int, store: Path) -> None:
    """Trains one seed of a spec with one setting, and keeps its final weights and its log.

    An agent takes one core, so the others train the next seeds, which their stages then find in the store.
    """
    experiment = load_experiment(spec)
    (variant,) = experiment.variants
    entry = Store(store).entries(variant.phases, [seed])[seed]
    if not entry.is_finished():
        with workers() as pool:
            train([variant], range(seed, experiment.seeds.stop)[: default_jobs()], Store(store), pool)
    target = AGENTS / f"{spec.stem}-{seed}"
    copy_file(entry.checkpoint(variant.phases[-1].checkpoints[-1]), target.with_suffix(".safetensors"))
    write_table(target.with_suffix(".csv"), list(entry.log()[0]), log_rows(entry))


def gather_agents(spec: Path, out: Path) -> None:
    """Lays the published agents out as the first stage of `run` would have left them."""
    experiment = load_experiment(spec)
    (variant,), rows = experiment.variants, []
    (phase,) = variant.phases
    for seed in experiment.seeds:
        source = AGENTS / f"{spec.stem}-{seed}"
        target = out / variant.checkpoint_file(seed, phase, phase.checkpoints[-1])
        copy_file(source.with_suffix(".safetensors"), target)
        run = {"condition": variant.condition, "seed": seed, "phase": phase.name}
        rows += [run | row for row in read_rows(source.with_suffix(".csv"))]
    write_table(out / "log.csv", list(rows[0]), rows)
    write_table(out / "diverged.csv", RUN, [])
    write_settings(experiment, out)
