"""The command's options. A worker reads the file and computes."""

from pathlib import Path
from typing import Annotated, Any

import typer

from neuro_repro.cli import options
from neuro_repro.errors import InputError
from neuro_repro.pipeline.outputs import locked
from neuro_repro.pipeline.plot import load_style, plot_stage
from neuro_repro.recording.readers.request import Request, listed
from neuro_repro.workers import workers


def accumulation(
    file: Annotated[Path, typer.Argument(help="A recording in any format that `manifold` reads.")],
    activity: Annotated[str, typer.Option(help="Time x units, or spike times.")] = "activity",
    trials: Annotated[str, typer.Option(help="What holds each sample's trial.")] = "trial",
    variables: Annotated[str, typer.Option(help="Their names, in this order.")] = "position,evidence,choice",
    out: Annotated[Path, typer.Option(help="The folder for the results.")] = Path("out/accumulation"),
    transpose: options.Transpose = False,
    bin_seconds: options.BinSeconds = 0.1,
    times: options.Times = None,
    variables_from: options.VariablesFrom = None,
    activity_times: options.ActivityTimes = None,
    rate: options.Rate = None,
    spike_units: options.SpikeUnits = None,
    style: options.StyleFile = None,
) -> None:
    """Find the weights of evidence, choice-selective sequences and joint fields in your own recording."""
    if len(names := listed(variables)) != 3:
        raise InputError(
            f"--variables {variables}: name the position, the evidence and the choice, in that order."
        )
    clocks: dict[str, Any] = {"activity_times": activity_times, "rate": rate, "spike_units": spike_units}
    request = Request(activity, trials, names, transpose, bin_seconds, times, variables_from, **clocks)
    with locked(out), workers(1) as pool:
        look = load_style(style, pool)
        pool.call(_analyse, file, request, out)
        plot_stage(out, pool, look)
    typer.echo(f"Report: {out / 'report.html'}")


def _analyse(*job: Any) -> None:
    from neuro_repro.pipeline.accumulation import accumulation_stage

    accumulation_stage(*job)
