"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer

Jobs = Annotated[
    int | None,
    typer.Option(min=1, max=1024, help="Worker processes.", show_default="one for each core and 2 GB"),
]
PluginFile = Annotated[
    Path | None, typer.Option("--plugin", help="The plug-in that made the agent's task. This runs it.")
]


def _reading(metavar: str | None, text: str, *names: str, default: str | bool = True) -> Any:
    return typer.Option(
        *names, metavar=metavar, help=text, show_default=default, rich_help_panel="Reading a file"
    )


Transpose = Annotated[bool, _reading(None, "It is units x time, or units x time x trials.", "--transpose")]
BinSeconds = Annotated[float, _reading("SECONDS", "The bins in which spike times are counted.")]
Times = Annotated[str | None, _reading("NAME", "The variables' time stamps, in seconds.")]
VariablesFrom = Annotated[Path | None, _reading("FILE", "Another file, which holds the variables.")]
Smooth = Annotated[
    float | None,
    _reading("BINS", "A Gaussian's standard deviation.", default="0.3 s for spikes, or else none"),
]
Angles = Annotated[str, _reading("A,B", "The variables that are angles. A:degrees states the unit.")]
Labels = Annotated[str, _reading("A,B", "The variables whose numbers name classes.")]
ActivityTimes = Annotated[str | None, _reading("NAME", "The activity's time stamps, in seconds.")]
Rate = Annotated[
    float | None, _reading("HZ", "The activity's frames, or the spike clock's ticks, in a second.")
]
SpikeUnits = Annotated[str | None, _reading("NAME", "Each spike's unit, if --activity is one list of times.")]
StyleFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A matplotlib style file for all figures: size, font, SVG."),
]
