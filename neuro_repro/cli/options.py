"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

Jobs = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Worker processes.", show_default="one for each core")
]
PluginFile = Annotated[
    Path | None, typer.Option("--plugin", help="The plug-in that made the agent's task. This runs it.")
]
BinSeconds = Annotated[float, typer.Option(help="The bins for an NWB file's spike times.")]
StyleFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A matplotlib style file for all figures: size, font, SVG."),
]
