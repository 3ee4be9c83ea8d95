"""The `neuro-repro` command. It only directs: workers do the computing, and only they load torch."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import loky
import typer

from neuro_repro.errors import InputError
from neuro_repro.spec.experiment import slug
from neuro_repro.spec.load import load_experiment
from neuro_repro.spec.schema import spec_schema
from neuro_repro.stages import publish, verify
from neuro_repro.stages.check import describe
from neuro_repro.stages.manifold.command import manifold
from neuro_repro.stages.outputs import locked, read_rows
from neuro_repro.stages.plot import plot_stage
from neuro_repro.stages.record import evaluate_stage, record_stage
from neuro_repro.stages.train import check_trained, train_stage
from neuro_repro.training.store import Store
from neuro_repro.workers import workers

app = typer.Typer(
    help="Train deep RL agents from a YAML spec, and analyse them as a neuroscientist would.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Scale = Annotated[str, typer.Option(help="smoke, standard, paper, or one of the spec's own scales.")]
Jobs = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Worker processes.", show_default="one for each core")
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change the spec, as in --set phases.0.episodes=50."),
]


class Device(StrEnum):
    cpu = "cpu"
    cuda = "cuda"


class Stage(StrEnum):
    train = "train"
    record = "record"
    analyse = "analyse"
    plot = "plot"


class Depth(StrEnum):
    hashes = "hashes"
    figures = "figures"
    runs = "runs"


@app.command()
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
    stage: Annotated[Stage | None, typer.Option(help="Run this stage alone, as DVC does.")] = None,
    store: Annotated[
        Path | None, typer.Option(help="Where finished work is kept.", show_default="OUT/.store")
    ] = None,
) -> None:
    """Train, record, analyse and plot. Finished work is skipped, and stopped work resumes."""
    experiment = load_experiment(spec, scale, assignments or ())
    if device == Device.cuda and any(
        variant.phases[0].agent.kind == "dqn" for variant in experiment.variants
    ):
        raise InputError("--device cuda: the DQN trains on the CPU only. Use --device cpu.")
    out = out or Path("out", slug(experiment.spec.name + ("" if scale == "standard" else f"-{scale}")))
    with locked(out), workers(jobs) as pool:
        if stage in (None, Stage.train):
            train_stage(experiment, out, Store(store or out / ".store", device.value), pool)
            if diverged := read_rows(out / "diverged.csv"):
                typer.echo(
                    f"Warning: {len(diverged)} runs diverged; {out / 'diverged.csv'} names them.", err=True
                )
        if stage in (Stage.record, Stage.analyse):
            check_trained(experiment, out)
        if stage in (None, Stage.record):
            record_stage(experiment, out, pool)
        if stage in (None, Stage.analyse):
            pool.call("neuro_repro.stages.analyse.stage:analyse_stage", experiment, out)
        if stage in (None, Stage.plot):
            plot_stage(out, pool)
            typer.echo(f"Report: {out / 'report.html'}")


@app.command()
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
            typer.echo("\n".join(describe(experiment, jobs or loky.cpu_count())))
    if mistakes:
        raise InputError("\n".join(mistakes))


@app.command()
def evaluate(
    checkpoint: Path,
    out: Annotated[Path, typer.Option(help="The folder for episodes.csv.")] = Path("out/evaluation"),
    episodes: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many to play.")] = 100,
    seed: Annotated[int, typer.Option(min=0, help="Decides the episodes.")] = 0,
    jobs: Jobs = None,
) -> None:
    """Test a saved agent on its own task."""
    with locked(out), workers(jobs) as pool:
        success = evaluate_stage(checkpoint, episodes, seed, out, pool)
    typer.echo(f"Solved {success:.1%} of {episodes} episodes: {out / 'episodes.csv'}")


@app.command("verify")
def verify_published(
    depth: Annotated[
        Depth, typer.Option(help="figures also redraws them; runs also retrains a few.")
    ] = Depth.hashes,
    jobs: Jobs = None,
) -> None:
    """Check that what is published in this folder matches its hashes."""
    problems = list(verify.wrong_hashes())
    with workers(jobs) as pool:
        if not problems and depth != Depth.hashes:
            problems += verify.wrong_figures(pool)
        if not problems and depth == Depth.runs:
            problems += verify.wrong_runs(pool)
    typer.echo("\n".join(problems) or f"Verified to the depth of {depth}.")
    raise typer.Exit(1 if problems else 0)


@app.command()
def schema() -> None:
    """Print the JSON Schema of specs, for editors."""
    typer.echo(json.dumps(spec_schema(), indent=1))


app.command()(manifold)
app.command("publish", hidden=True)(publish.publish)
app.command("publish-agent", hidden=True)(publish.publish_agent)
app.command("gather-agents", hidden=True)(publish.gather_agents)
app.command("gather-claims", hidden=True)(publish.gather_claims)
app.command("accept-hashes", hidden=True)(verify.accept_hashes)


def main() -> None:
    try:
        app()
    except InputError as error:
        typer.echo(error, err=True)
        sys.exit(2)
    except (OSError, loky.BrokenProcessPool) as error:
        typer.echo(f"Stopped: {error}\nFinished work is kept; the same command resumes.", err=True)
        sys.exit(1)
