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

MOST_DIMENSIONS, MOST_VARIABLES, MOST_LANDMARKS = 20, 24, 5000


def manifold(
    file: Annotated[
        Path, typer.Argument(help="A .nwb, .mat, .npz, .npy, .h5, .csv or .xlsx file, or Suite2p's folder.")
    ],
    activity: Annotated[
        str, typer.Option(help='Time x units, or spike times. Join several as A,B or "unit_*".')
    ] = "activity",
    trials: Annotated[
        str | None, typer.Option(help="What holds each sample's trial.", show_default="blocks of time")
    ] = None,
    variables: Annotated[str, typer.Option(metavar="A,B", help="What to decode and to colour by.")] = "",
    dims: Annotated[str, typer.Option(metavar="2,3,7", help="The numbers of dimensions to try.")] = "2,3,7",
    out: Annotated[Path, typer.Option(help="The folder for the results.")] = Path("out/manifold"),
    transpose: options.Transpose = False,
    bin_seconds: options.BinSeconds = 0.1,
    times: options.Times = None,
    variables_from: options.VariablesFrom = None,
    smooth: options.Smooth = None,
    angles: options.Angles = "",
    labels: options.Labels = "",
    activity_times: options.ActivityTimes = None,
    rate: options.Rate = None,
    spike_units: options.SpikeUnits = None,
    seed: Annotated[int, typer.Option(min=0, help="Decides the held-out trials and the forest.")] = 0,
    trees: Annotated[int, typer.Option(min=1, max=1000, help="Trees in the forest.")] = 100,
    landmarks: Annotated[
        int, typer.Option(min=MOST_DIMENSIONS + 1, max=MOST_LANDMARKS, help="The most states to embed.")
    ] = 1000,
    leaf_size: Annotated[
        int | None, typer.Option(min=2, help="The fewest steps in a leaf.", show_default="to suit the data")
    ] = None,
    style: options.StyleFile = None,
) -> None:
    """Find the manifold of your own recording with MIND, and test it against PCA in held-out trials."""
    names, counts = listed(variables), listed(dims)
    if not counts or not set(counts) <= {str(count) for count in range(1, MOST_DIMENSIONS + 1)}:
        raise InputError(
            f"--dims {dims}: give whole numbers from 1 to {MOST_DIMENSIONS}, as in --dims 2,3,7."
        )
    if len(names) > MOST_VARIABLES:
        raise InputError(f"--variables: {len(names)} are named, and the limit is {MOST_VARIABLES}.")
    request = Request.of(locals())
    settings = {"seed": seed, "n_trees": trees, "n_landmarks": landmarks, "leaf_size": leaf_size or "auto"}
    with locked(out), workers(1) as pool:
        look = load_style(style, pool)
        pool.call(_analyse, file, request, sorted(map(int, counts)), settings, out)
        plot_stage(out, pool, look)
    typer.echo(f"Report: {out / 'report.html'}")


def _analyse(*job: Any) -> None:
    from neuro_repro.pipeline.manifold.stage import manifold_stage  # Only the worker loads MIND.

    manifold_stage(*job)
