"""Stage 1: trains, then copies scores and checkpoints out of the store."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from neuro_repro.errors import InputError
from neuro_repro.files import copy_file, write_text
from neuro_repro.pipeline.notices import design_lines
from neuro_repro.pipeline.outputs import CONTENTS, check_free, claim
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.differences import flat
from neuro_repro.spec.experiment import Experiment, Variant
from neuro_repro.spec.phase import Phase, history_of
from neuro_repro.tables import write_table
from neuro_repro.training.store import Entry, Store, differences
from neuro_repro.training.train import train
from neuro_repro.workers import Pool

RUN = ("condition", "seed", "phase")
SETTINGS = "settings.json"
TABLES = ("scores.csv", "log.csv", "runs.csv", "diverged.csv", SETTINGS)


def train_stage(
    experiment: Experiment, out: Path, store: Store, pool: Pool, logger: str | None = None
) -> None:
    phases = list(_phases(experiment, store))
    copies = {
        variant.checkpoint_file(seed, phase, number): entry.checkpoint(number)
        for variant, seed, phase, entry in phases
        for number in phase.checkpoints
    }
    check_free(out, "train", [*TABLES, *copies])
    # Before anything is removed: these would be another command's, or the user's.
    check_free(out, "analyse", [CONTENTS])
    check_free(out, "plot", ["report.html"])
    for line in design_lines(experiment):
        print(line, file=sys.stderr)
    logs = (logger, out.absolute() / "logs") if logger else None
    train(experiment.variants, experiment.seeds, store, pool, logs, _changed_settings(experiment, out))

    # The later stages' files describe the old results, and must not outlive them.
    for stage in ("plot", "analyse", "record"):
        claim(out, stage, [])
    claim(out, "train", [*TABLES, *copies])
    for name, source in copies.items():
        copy_file(source, out / name)
    _write_tables(phases, out, experiment)
    write_settings(experiment, out)


def write_settings(experiment: Experiment, out: Path) -> None:
    write_text(out / SETTINGS, json.dumps(experiment.settings, indent=1) + "\n")


def check_trained(experiment: Experiment, out: Path) -> None:
    if not (out / SETTINGS).exists() or json.loads((out / SETTINGS).read_bytes()) != experiment.settings:
        raise InputError(
            f"{out}: holds no runs with this spec's settings and seeds. Run --stage train first."
        )


def _changed_settings(experiment: Experiment, out: Path) -> list[str]:
    """Since this folder's last run, in the conditions and phases that both have."""
    before = json.loads((out / SETTINGS).read_bytes())["phases"] if (out / SETTINGS).exists() else {}
    changes = []
    for label, phases in experiment.settings["phases"].items():
        for name in (name for name in phases if name in before.get(label, ())):
            then, now = (dict(flat(settings[name])) for settings in (before[label], phases))
            changes += [f"`{key}` in `{name}`" for key in differences(then, now)]
    return changes


def _phases(experiment: Experiment, store: Store) -> Iterator[tuple[Variant, int, Phase, Entry]]:
    for variant in experiment.variants:
        histories = (history_of(variant.phases, index) for index in range(len(variant.phases)))
        entries = [store.entries(history, experiment.seeds) for history in histories]
        for seed in experiment.seeds:
            for phase, by_seed in zip(variant.phases, entries, strict=True):
                yield variant, seed, phase, by_seed[seed]


def log_rows(entry: Entry) -> Iterator[dict[str, str]]:
    """What is undefined, such as the score of an update in which no trial ended, is left empty."""
    log, _ = entry.log()
    columns = (np.where(np.isnan(column), "", column.astype(str)).tolist() for column in log.values())
    return (dict(zip(log, values, strict=True)) for values in zip(*columns, strict=True))


def _write_tables(phases: list[tuple[Variant, int, Phase, Entry]], out: Path, experiment: Experiment) -> None:
    runs, swept = [], list(experiment.variants[0].swept)
    logged: dict[str, None] = {}
    for variant, seed, phase, entry in phases:
        final = Checkpoint.load(entry.checkpoint(phase.checkpoints[-1]), experiment.plugin)
        totals = entry.about() or {}
        logged |= dict.fromkeys(totals["columns"])
        run = {"condition": variant.condition, "seed": seed, "phase": phase.name, **variant.swept, **totals}
        is_finite = all(np.isfinite(weights).all() for weights in final.weights.values())
        runs.append(run | {"weights_sha256": final.sha256, "finite": is_finite})

    def rows() -> Iterator[dict[str, Any]]:
        return (run | row for run, (*_, entry) in zip(runs, phases, strict=True) for row in log_rows(entry))

    scores = (row for row in rows() if row["score"])
    write_table(out / "scores.csv", [*RUN, "episode", "step", "score", "reward", "length", *swept], scores)
    write_table(out / "log.csv", [*RUN, *logged, *swept], rows())
    write_table(out / "runs.csv", [*RUN, "updates", "env_steps", "weights_sha256", *swept], runs)
    write_table(out / "diverged.csv", [*RUN, *swept], (run for run in runs if not run["finite"]))
