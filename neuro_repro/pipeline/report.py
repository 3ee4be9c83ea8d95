"""A report's contents: the tables and the descriptions of charts, from which the plot stage draws it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neuro_repro.files import write_text
from neuro_repro.pipeline.outputs import CHARTS, CONTENTS, check_free, claim, plotted_files
from neuro_repro.tables import write_frame

if TYPE_CHECKING:
    from pandas import DataFrame

    from neuro_repro.figures.chart import Chart

PANELS_ON_A_PAGE = 36


class Report:
    def __init__(self) -> None:
        self.tables: dict[str, DataFrame] = {}  # by their files in the output folder
        self._charts: dict[str, Chart] = {}
        self._sections: list[dict[str, Any]] = []

    def add_figure(self, name: str, chart: "Chart", table: "DataFrame", **section: Any) -> None:
        """`section` is what the page shows below it: see report.html.jinja."""
        pages = table.groupby("panel", sort=False).ngroup().to_numpy() // PANELS_ON_A_PAGE
        figures = {f"{name}+{number}" if number else name: page for number, page in table.groupby(pages)}
        self.tables |= {f"{CHARTS}/{figure}.csv": page for figure, page in figures.items()}
        self._charts |= dict.fromkeys(figures, chart)
        self._sections.append({"title": chart.title, "figures": list(figures), **section})

    def write(self, out: Path, stage: str, **heading: Any) -> None:
        texts = {
            f"{CHARTS}/{name}.json": chart.model_dump_json(indent=1) for name, chart in self._charts.items()
        }
        texts[CONTENTS] = json.dumps(heading | {"sections": self._sections})
        check_free(out, "plot", plotted_files(list(self._charts)))
        claim(out, stage, [*self.tables, *texts])
        for name, table in self.tables.items():
            write_frame(out / name, table)
        for name, text in texts.items():
            write_text(out / name, text + "\n")


def check_room(out: Path, stage: str, tables: Sequence[str], figures: list[str]) -> None:
    """Before long work, so that a file in the way costs none of it."""
    charts = [f"{CHARTS}/{figure}.{suffix}" for figure in figures for suffix in ("csv", "json")]
    check_free(out, stage, [*tables, *charts, CONTENTS])
    check_free(out, "plot", plotted_files(figures))
