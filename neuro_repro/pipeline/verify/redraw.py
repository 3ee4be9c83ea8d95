"""Draws each published figure again from its table."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from neuro_repro.pipeline.plot import draw_figure
from neuro_repro.pipeline.publish import PUBLISHED
from neuro_repro.workers import Workers


def redrawn(pool: Workers, *suffixes: str) -> Iterator[tuple[Path, Path]]:
    """Each published file with its new twin."""
    charts = sorted(PUBLISHED.glob("*/*.json"))
    with TemporaryDirectory() as scratch:
        pool.map(draw_figure, [(chart, Path(scratch, chart.parent)) for chart in charts])
        for figure in (chart.with_suffix(suffix) for chart in charts for suffix in suffixes):
            yield figure, Path(scratch, figure)
