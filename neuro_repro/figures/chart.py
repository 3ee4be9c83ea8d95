"""How a table is to be drawn. Saved beside the table, so that the two suffice to redraw a figure."""

from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import BaseModel

SEED_COLUMN = "seed_"
MARKED_POINTS = 25  # A longer line has no markers.
METHOD_NAMES = {"mind": "MIND", "pca": "PCA", "shuffled": "MIND, time shuffled", "full": "All units"}
DECODER_NAMES = {"linear": "Linear", "gp": "Gaussian process"}


class Chart(BaseModel):
    """Every table has a column `panel`; `lines` and `dots` also `series`, `mean`, `low` and `high`.

    These two show each seed if there are columns `seed_0` and so on. Columns `kind` and `x_label` give
    panels their own.
    """

    format: Literal[1] = 1
    kind: Literal[
        "lines", "dots", "maps", "mazes", "views", "fields", "network", "clouds", "paths", "heatmaps"
    ]
    title: str
    note: str = ""
    warning: str = ""
    columns: int = 1
    x: str = ""
    x_label: str = ""
    y_label: str = ""
    series: list[str] = []  # in the order of their colours
    x_mark: float | None = None  # a dotted line
    y_mark: float | None = None
    y_range: tuple[float, float] | None = None


def read_chart(path: Path) -> tuple[Chart, pd.DataFrame]:
    """From the path of the .json file."""
    labels = {"panel": str, "series": str, "class_name": str}
    table = pd.read_csv(path.with_suffix(".csv"), dtype=labels, keep_default_na=False, na_values=[""])
    return Chart.model_validate_json(path.read_bytes()), table.fillna({"panel": ""})
