"""Stage 4: draws the tables and writes the report. It never sees the spec."""

import json
from pathlib import Path
from typing import Any

from neuro_repro.errors import InputError
from neuro_repro.files import copy_file
from neuro_repro.stages.outputs import claim
from neuro_repro.workers import Workers


def load_style(path: Path | None, pool: Workers) -> dict[str, Any]:
    """Called before the long stages, so that a mistake in it costs nothing."""
    return pool.call("neuro_repro.figures.user_style:read_style", path.absolute()) if path else {}


def plotted_files(names: list[str], *formats: str) -> list[str]:
    files = [
        f"figures/{name}.{suffix}" for name in names for suffix in {"png", "pdf", "csv", "json", *formats}
    ]
    return [*files, "report.html"]


def plot_stage(out: Path, pool: Workers, style: dict[str, Any]) -> None:
    contents, charts, figures = out / "tables/report.json", out / "tables/charts", out / "figures"
    if not contents.exists():
        raise InputError(f"{out}: holds no finished tables. Run --stage analyse first.")
    names = [name for section in json.loads(contents.read_bytes())["sections"] for name in section["figures"]]
    claim(out, "plot", plotted_files(names, style.get("savefig.format", "png")))
    for name in names:
        for suffix in ("csv", "json"):
            copy_file(charts / f"{name}.{suffix}", figures / f"{name}.{suffix}")
    pool.map("neuro_repro.figures.draw:draw", [(figures / f"{name}.json", figures, style) for name in names])
    pool.call("neuro_repro.figures.report:write_report", contents, figures, out / "report.html")
