"""The commands for specs."""

import json
from pathlib import Path
from typing import Annotated

import typer

from neuro_repro.bits import PACKAGE
from neuro_repro.cli.options import Jobs, StyleFile
from neuro_repro.errors import InputError
from neuro_repro.files import write_text
from neuro_repro.pipeline.check import describe
from neuro_repro.pipeline.run import Device, Logger, Stage, default_folder, run_stages
from neuro_repro.spec.load import load_experiment
from neuro_repro.spec.schema import spec_schema
from neuro_repro.tables import read_rows
from neuro_repro.workers import workers

Scale = Annotated[str, typer.Option(help="smoke, standard, paper, or one of the spec's own scales.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change the spec, as in --set phases.0.episodes=50."),
]
DIVERGED_NAMED = 10


def run(
    spec: Path,
    out: Annotated[
        Path | None, typer.Option(help="The folder for the results.", show_default="out/NAME[-SCALE]")
    ] = None,
    scale: Scale = "standard",
    jobs: Jobs = None,
    device: Annotated[
        Device, typer.Option(help="Where to train. Bits are promised on the CPU.")
    ] = Device.cpu,
    assignments: Assignments = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Train on this dask cluster, which shares OUT.")
    ] = None,
    stage: Annotated[Stage | None, typer.Option(help="Run this stage alone, as DVC does.")] = None,
    store: Annotated[
        Path | None, typer.Option(help="Where finished work is kept.", show_default="OUT/.store")
    ] = None,
    style: StyleFile = None,
    logger: Annotated[Logger | None, typer.Option(help="Also log the curves live, to OUT/logs.")] = None,
) -> None:
    """Train, record, analyse and plot. Finished work is skipped, and stopped work resumes."""
    experiment = load_experiment(spec, scale, assignments or ())
    out = out or default_folder(experiment)
    with workers(jobs or experiment.default_jobs) as pool:
        run_stages(experiment, out, pool, stage, store, device, scheduler, style, logger)
    if stage in (None, Stage.train) and (diverged := read_rows(out / "diverged.csv")):
        typer.echo(
            f"Warning: {len(diverged)} runs diverged, and are listed in {out / 'diverged.csv'}:", err=True
        )
        for row in diverged[:DIVERGED_NAMED]:
            typer.echo("  " + ", ".join(f"{key} {value}" for key, value in row.items()), err=True)
    if stage in (None, Stage.plot):
        typer.echo(f"Report: {out / 'report.html'}")


def check(
    specs: list[Path], scale: Scale = "standard", jobs: Jobs = None, assignments: Assignments = None
) -> None:
    """Validate specs, and show their runs, their mazes and the time they will take."""
    mistakes = []
    for spec in specs:
        try:
            experiment = load_experiment(spec, scale, assignments or ())
        except InputError as error:
            mistakes.append(str(error))
        else:
            typer.echo("\n".join(describe(experiment, jobs or experiment.default_jobs)))
    if mistakes:
        raise InputError("\n".join(mistakes))


def examples(folder: Annotated[Path, typer.Argument(help="Where to put them.")] = Path("examples")) -> None:
    """Copy the example specs out, for editing."""
    sources = sorted(path for path in (PACKAGE / "examples").iterdir() if path.suffix in (".yaml", ".py"))
    # The checkout's schema is not there, so the copies get their own.
    files = {
        path.name: path.read_text(encoding="utf-8").replace("=../../docs/spec.schema", "=spec.schema")
        for path in sources
    }
    files["spec.schema.json"] = _schema_text()
    for name, text in files.items():
        if (folder / name).exists() and (folder / name).read_bytes() != text.encode():
            raise InputError(f"{folder / name}: this file exists and would be lost. Choose another folder.")
    for name, text in files.items():
        write_text(folder / name, text)
    typer.echo(f"Copied {len(sources)} files. Try: neuro-repro run {folder / 'moved-goal.yaml'}")


def schema() -> None:
    """Print the JSON Schema of specs, for editors."""
    typer.echo(_schema_text())


def _schema_text() -> str:
    return json.dumps(spec_schema(), indent=1)
