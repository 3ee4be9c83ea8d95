"""The commands for saved agents and their recordings."""

from pathlib import Path
from typing import Annotated, Any

import typer

from neuro_repro.cli import options
from neuro_repro.cli.options import Jobs, PluginFile, StyleFile
from neuro_repro.fingerprint import digest
from neuro_repro.pipeline import probe
from neuro_repro.pipeline.outputs import check_free, claim, locked
from neuro_repro.recording.export import write_nwb
from neuro_repro.recording.format import Recording
from neuro_repro.recording.readers.request import Request, listed
from neuro_repro.tables import write_table
from neuro_repro.workers import report, workers

Steps = Annotated[
    int | None,
    typer.Option(help="Steps of play to record.", show_default="each state of a small task, or 10,000"),
]
TaskChanges = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change the task, as in --set env.delay=40."),
]
Seed = Annotated[int, typer.Option(min=0, help="Decides the episodes.")]
Source = Annotated[
    Path, typer.Argument(help="A checkpoint, or a recording in any format that `manifold` reads.")
]


def evaluate(
    checkpoint: Path,
    out: Annotated[Path, typer.Option(help="The folder for episodes.csv.")] = Path("out/evaluation"),
    episodes: Annotated[int, typer.Option(help="How many to play.")] = 100,
    seed: Seed = 0,
    plugin: PluginFile = None,
    jobs: Jobs = None,
    assignments: TaskChanges = None,
) -> None:
    """Test a saved agent on its own task, or a changed one."""
    saved = probe.open_checkpoint(checkpoint, plugin, assignments or ())
    with locked(out), workers(jobs) as pool:
        check_free(out, "evaluate", ["episodes.csv"])
        rows = probe.evaluate(saved, episodes, seed, pool)
        claim(out, "evaluate", ["episodes.csv"])
        write_table(out / "episodes.csv", list(rows[0]), rows)
    success = sum(row["success"] for row in rows) / episodes
    typer.echo(f"Solved {success:.1%} of {episodes} episodes: {out / 'episodes.csv'}")


def record(
    checkpoint: Annotated[Path, typer.Argument(help="A checkpoint, or a folder of them, such as a run's.")],
    layers: Annotated[
        str, typer.Option(metavar="A,B", help="The layers.", show_default="latent, or core")
    ] = "",
    steps: Steps = None,
    out: Annotated[
        Path | None, typer.Option(help="The folder for each LAYER.npz.", show_default="one for each agent")
    ] = None,
    seed: Seed = 0,
    untrained: Annotated[
        bool, typer.Option("--untrained", help="Take the weights from before training.")
    ] = False,
    plugin: PluginFile = None,
    jobs: Jobs = None,
    assignments: TaskChanges = None,
) -> None:
    """Record layers of saved agents as they do their task."""
    sources = probe.checkpoints_in(checkpoint) if checkpoint.is_dir() else {"": checkpoint}
    changes = assignments or []
    files, hashes = {}, []
    for name, path in sources.items():
        saved = probe.open_checkpoint(path, plugin, changes)
        hashes.append([saved.sha256, saved.phase.env.as_written()])
        files[path] = {
            layer: Path(name, f"{layer}{untrained * '-untrained'}.npz").as_posix()
            for layer in probe.checked_layers(saved, listed(layers), steps)
        }
    out = out or Path(f"out/recording-{digest(hashes)[:8]}")
    with locked(out), workers(jobs if hashes[1:] else 1) as pool:
        # Each file has a ledger of its own, so that recording one layer removes no other.
        for file in (file for own in files.values() for file in own.values()):
            check_free(out, file, [file])
        options = steps, seed, untrained
        pool.map(
            _record_to, [(out, own, path, plugin, changes, [*own], *options) for path, own in files.items()]
        )


def _record_to(out: Path, files: dict[str, str], *job: Any) -> None:
    for layer, recording in probe.record_file(*job).items():
        claim(out, files[layer], [files[layer]])
        recording.save(out / files[layer])
        report("{}: {:,} samples of {:,} units".format(out / files[layer], *recording.activity.shape))


def compare(
    first: Source,
    second: Source,
    variables: Annotated[
        str, typer.Option(metavar="A,B", help="What both share. Here and below, X=Y gives each side its own.")
    ],
    activity: Annotated[str, typer.Option(help="A file's array of time x units.")] = "activity",
    trials: Annotated[
        str | None,
        typer.Option(
            help="What holds each sample's trial in a file.", show_default="trial, or blocks of time"
        ),
    ] = None,
    layer: Annotated[str, typer.Option(help="A checkpoint's layer.", show_default="latent, or core")] = "",
    steps: Steps = None,
    untrained: Annotated[
        Path | None, typer.Option(help="A control for the first side.", show_default="a checkpoint's twin")
    ] = None,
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
    bins: Annotated[int, typer.Option(help="The most bins for each variable.")] = 10,
    out: Annotated[Path, typer.Option(help="The folder for the results.")] = Path("out/comparison"),
    seed: Seed = 0,
    plugin: PluginFile = None,
    jobs: Jobs = None,
    style: StyleFile = None,
) -> None:
    """Compare two agents, or an agent and an animal, by representational similarity and linear CKA."""
    from neuro_repro.pipeline.compare import sides, stage  # They load pandas, which `--help` does not need.

    asked = Request.of(locals())
    chosen = sides.sides([first, second], untrained, asked, layer, steps, plugin)
    with workers(jobs) as pool:
        stage.compare(chosen, bins, seed, out, pool, style)
    typer.echo(f"Report: {out / 'report.html'}")


def export(
    recording: Annotated[Path, typer.Argument(help="A .npz file that `run` or `record` wrote.")],
    target: Annotated[Path, typer.Argument(help="The new .nwb file.")],
    rate: Annotated[float, typer.Option(help="The steps that count as a second.")] = 1.0,
) -> None:
    """Write a recording as NWB."""
    write_nwb(Recording.load(recording), target, rate)
    typer.echo(f"Wrote {target}")
