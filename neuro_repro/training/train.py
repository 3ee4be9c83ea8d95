"""Brings the store up to date for some runs, with a progress bar."""

from collections.abc import Sequence

from rich.console import Console
from rich.progress import Progress, TextColumn, TimeElapsedColumn

from neuro_repro.spec.experiment import Variant
from neuro_repro.training.schedule import waves
from neuro_repro.training.store import Store
from neuro_repro.workers import Pool


def train(variants: Sequence[Variant], seeds: Sequence[int], store: Store, pool: Pool) -> None:
    plan = list(waves(variants, seeds, pool.jobs, store))
    batches = [batch for wave in plan for batch in wave]
    console = Console(stderr=True)
    if not batches:
        console.print("Every run is already trained.")
        return
    columns = *Progress.get_default_columns(), TextColumn("left,"), TimeElapsedColumn(), TextColumn("so far")
    with Progress(*columns, console=console, refresh_per_second=2, speed_estimate_period=120) as progress:
        bar = progress.add_task("Training", total=sum(batch.seconds for batch in batches))
        for wave in plan:
            arguments = [(store, b.history, b.seeds, b.seconds / len(b.seeds)) for b in wave]
            pool.map("neuro_repro.training.fit:fit", arguments, lambda done: progress.advance(bar, done))
        progress.advance(bar, 1)  # Rounding leaves the sum just short.
