"""The checks where bits are promised."""

import random
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from neuro_repro.pipeline.publish import PUBLISHED
from neuro_repro.pipeline.verify.problems import Problem
from neuro_repro.pipeline.verify.redraw import redrawn
from neuro_repro.pipeline.verify.reference import Reference, hashes_now
from neuro_repro.pipeline.verify.retrain import Run, retrained, spec_path, starts
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.load import load_experiment
from neuro_repro.spec.phase import history_of
from neuro_repro.tables import read_rows
from neuro_repro.workers import Workers

RUNS_RETRAINED = 3


def wrong_files(reference: Reference) -> Iterator[Problem]:
    listed, found = reference.hashes, hashes_now()
    for path in sorted(listed.keys() | found.keys()):
        if listed.get(path) != found.get(path):
            text = "differs from its hash" if path in listed else "has no hash"
            yield Problem.of_file(path, text if path in found else "is missing")


def wrong_figures(pool: Workers) -> Iterator[Problem]:
    for figure, again in redrawn(pool, ".png", ".pdf"):
        if again.read_bytes() != figure.read_bytes():
            yield Problem.of_file(figure, "differs when redrawn from its table")


def wrong_runs(reference: Reference, pool: Workers, every_spec: bool) -> Iterator[Problem]:
    """Retrains some published runs and the start of a towers agent, drawn anew each time."""
    draw, expected = random.SystemRandom(), {}
    by_spec = [[(path.parent.name, row) for row in read_rows(path)] for path in PUBLISHED.glob("*/runs.csv")]
    if every_spec:
        drawn = [draw.choice(runs) for runs in by_spec]
    else:
        published = list(chain(*by_spec))
        drawn = draw.sample(published, min(RUNS_RETRAINED, len(published)))
    # The longest first, so that no core is left with it at the end.
    drawn.sort(key=lambda run: -int(run[1]["updates"]))
    for name, row in drawn:
        if run := _run_of(name, row):
            expected[run] = row["weights_sha256"]
        else:
            yield Problem(
                f"train@{name}", f"{spec_path(name)} lacks the run {row['condition']}, phase {row['phase']}"
            )
    agents = [run for run in starts() if run.shipped]
    expected |= {
        run: reference.starts[run.label]["weights_sha256"] for run in draw.sample(agents, min(1, len(agents)))
    }
    print(*(f"Training {run.label}" for run in expected), sep="\n", flush=True)
    for (run, weights), result in zip(expected.items(), retrained(list(expected), "cpu", pool), strict=True):
        if result.weights_sha256 != weights:
            yield Problem(run.stage, f"{run.label} trains to other weights")
        elif run.shipped and not _begins_with(read_rows(run.shipped.with_suffix(".csv")), result.log):
            yield Problem(run.stage, f"{run.label} differs from the published agent's log")
    specs = [load_experiment(path) for path in sorted(Path("specs").glob("towers*.yaml"))] if agents else []
    recipes = [experiment.variants[0].phases[0].essentials for experiment in specs]
    for run in agents:
        if run.shipped and Checkpoint.load(run.shipped).phase.essentials not in recipes:
            yield Problem(
                run.stage, f"{run.shipped.as_posix()} has settings that no spec of the towers gives"
            )


def _begins_with(published: list[dict[str, str]], start: list[dict[str, str]]) -> bool:
    """In every published column."""
    return all(then.items() <= now.items() for then, now in zip(published[: len(start)], start, strict=True))


def _run_of(name: str, row: dict[str, str]) -> Run | None:
    for variant in load_experiment(spec_path(name)).variants:
        names = [phase.name for phase in variant.phases]
        labels = {"condition": variant.condition} | variant.point
        if labels.items() <= row.items() and row["phase"] in names:
            label = f"{name}: {variant.label}, seed {row['seed']}, to the end of {row['phase']}"
            return Run(name, label, history_of(variant.phases, names.index(row["phase"])), int(row["seed"]))
    return None
