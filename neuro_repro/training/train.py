"""Brings the store up to date for some runs, with a progress bar."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress, TextColumn

from neuro_repro.bits import UNPROMISED, are_bits_promised
from neuro_repro.errors import InputError
from neuro_repro.spec.experiment import Variant, slug
from neuro_repro.training.schedule import Batch, waves
from neuro_repro.training.store import Store
from neuro_repro.workers import Pool


def train(
    variants: Sequence[Variant],
    seeds: Sequence[int],
    store: Store,
    pool: Pool,
    logs: tuple[str, Path] | None = None,
    changed_settings: Sequence[str] = (),
) -> None:
    """`logs` is the kind of Lightning's logger, and its folder."""
    if logs and logs[0] == "tensorboard" and not find_spec("tensorboard"):
        raise InputError("--logger tensorboard needs a package: pip install tensorboard")
    plan = list(waves(variants, seeds, pool.jobs, store))
    batches = [batch for wave in plan for batch in wave]
    console = Console(stderr=True, markup=False, highlight=False)
    if not batches:
        console.print("Every run is already trained.")
        return
    if not are_bits_promised() or store.device != "cpu":
        console.print(UNPROMISED, soft_wrap=True)
    histories = dict.fromkeys(batch.history for batch in batches)
    changes = [*changed_settings, *(change for history in histories for change in store.open(history))]
    if named := ", ".join(dict.fromkeys(changes)):
        console.print(f"Training again, since these have changed: {named}.", soft_wrap=True)
    columns = *Progress.get_default_columns(), TextColumn("left{task.fields[score]}", markup=False)
    with Progress(*columns, console=console, refresh_per_second=2, speed_estimate_period=120) as progress:
        bar = progress.add_task("Training", total=sum(batch.seconds for batch in batches), score="")

        def show(report: tuple[str, float, float | None]) -> None:
            label, seconds, score = report
            latest: dict[str, Any] = {} if score is None else {"score": f"; score {score:.2f} ({label:.18})"}
            progress.update(bar, advance=seconds, **latest)

        for wave in plan:
            pool.map(train_batch, [(store, batch, logs) for batch in wave], show)
        progress.advance(bar, 1)  # Rounding leaves the sum just short.


def train_batch(store: Store, batch: Batch, logs: tuple[str, Path] | None) -> None:
    from neuro_repro.training.fit import Job, fit  # Only workers load torch.

    phase, (first, *others) = batch.history[-1].name, batch.seeds
    if logs:
        seeds = f"seed-{first}" + f"-and-{len(others)}-more" * bool(others)
        logs = logs[0], logs[1] / slug(batch.label) / slug(phase) / seeds
    seconds = batch.seconds / len(batch.seeds)
    fit(Job(store, batch.history, batch.seeds, f"{batch.label}, {phase}", seconds, logs))
