"""Stage 4: draws the tables and writes the report. It never sees the spec."""

import json
from pathlib import Path
from typing import Any

from neuro_repro.errors import InputError
from neuro_repro.files import copy_file
from neuro_repro.pipeline.outputs import CHARTS, CONTENTS, claim, plotted_files
from neuro_repro.workers import Workers


def load_style(path: Path | None, pool: Workers) -> dict[str, Any]:
    """Called before the long stages, so that a mistake in it costs nothing."""
    return pool.call(_read_style, path.absolute()) if path else {}


def plot_stage(out: Path, pool: Workers, style: dict[str, Any]) -> None:
    contents, charts, figures = out / CONTENTS, out / CHARTS, out / "figures"
    if not contents.exists():
        raise InputError(f"{out}: holds no finished tables. Run --stage analyse first.")
    names = [name for section in json.loads(contents.read_bytes())["sections"] for name in section["figures"]]
    claim(out, "plot", plotted_files(names, style.get("savefig.format", "png")))
    for name in names:
        for suffix in ("csv", "json"):
            copy_file(charts / f"{name}.{suffix}", figures / f"{name}.{suffix}")
    pool.map(draw_figure, [(figures / f"{name}.json", figures, style) for name in names])
    pool.call(_write_page, contents, figures, out / "report.html")


# Only workers load matplotlib.
def draw_figure(chart: Path, folder: Path, style: dict[str, Any] | None = None) -> None:
    from neuro_repro.figures.draw import draw

    draw(chart, folder, style)


def _read_style(path: Path) -> dict[str, Any]:
    from neuro_repro.figures.user_style import read_style

    return read_style(path)


def _write_page(contents: Path, figures: Path, target: Path) -> None:
    from neuro_repro.figures.report import write_report

    write_report(contents, figures, target)
