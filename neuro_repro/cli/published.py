"""The commands for what is published in the current folder."""

from enum import StrEnum
from typing import Annotated

import typer

from neuro_repro.bits import are_bits_promised
from neuro_repro.cli.options import Jobs
from neuro_repro.pipeline.run import Device
from neuro_repro.pipeline.verify import exact, reference, sources, tolerant
from neuro_repro.workers import workers

PROBLEMS_SHOWN = 20


class Depth(StrEnum):
    hashes = "hashes"
    figures = "figures"
    runs = "runs"


def verify(
    depth: Annotated[
        Depth, typer.Option(help="figures also redraws them; runs also retrains a few.")
    ] = Depth.hashes,
    device: Annotated[Device, typer.Option(help="Where --depth runs trains.")] = Device.cpu,
    every_spec: Annotated[
        bool, typer.Option("--every-spec", help="As --depth runs, with a run from each spec.")
    ] = False,
    jobs: Jobs = None,
) -> None:
    """Check that what is published in this folder matches its hashes and its specs."""
    depth = Depth.runs if every_spec else depth
    recorded, checks = reference.read_reference(), exact if are_bits_promised() else tolerant
    is_exact = checks is exact and (device == Device.cpu or depth != Depth.runs)
    if not is_exact:
        typer.echo(tolerant.NOTICE)
    with workers(jobs) as pool:
        problems = [
            *sources.wrong_specs(recorded),
            *sources.missing_hashes(recorded),
            *checks.wrong_files(recorded),
        ]
        if not problems and depth != Depth.hashes:
            problems += checks.wrong_figures(pool)
        if not problems and depth == Depth.runs:
            if is_exact:
                problems += exact.wrong_runs(recorded, pool, every_spec)
            else:
                problems += tolerant.wrong_runs(recorded, device.value, pool)
    if not problems:
        typer.echo(f"Verified to the depth of {depth}{'' if is_exact else ', within those tolerances'}.")
        return
    problems.sort(key=lambda problem: problem.order)
    typer.echo(f"The first stage that differs is {problems[0].stage}.")
    for problem in problems[:PROBLEMS_SHOWN]:
        typer.echo(f"  {problem.stage}: {problem.text}")
    if rest := problems[PROBLEMS_SHOWN:]:
        typer.echo(f"  and {len(rest)} more")
    typer.echo("\n".join(reference.environment_changes(recorded)))
    raise typer.Exit(1)


def accept_hashes(jobs: Jobs = None) -> None:
    with workers(jobs) as pool:
        reference.write_reference(pool)
