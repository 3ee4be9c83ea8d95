"""Tables and charts as the text of their files."""

import pandas as pd

from neuro_repro.figures.chart import Chart


def csv_text(table: pd.DataFrame) -> str:
    """A user's text that a spreadsheet would run as a formula gets an apostrophe in front."""
    text = table.select_dtypes(exclude=["number", "bool"])
    formula = r"^(?!-[\d.]+(?:e[-+]\d+)?$)([-=+@\t\r])"
    inert = {name: text[name].replace(formula, r"'\1", regex=True) for name in text}
    return table.assign(**inert).to_csv(index=False, float_format="%.6g", lineterminator="\n")


def chart_files(name: str, chart: Chart, table: pd.DataFrame) -> dict[str, str]:
    """Where the plot stage looks for them."""
    return {
        f"tables/charts/{name}.csv": csv_text(table),
        f"tables/charts/{name}.json": chart.model_dump_json(indent=1) + "\n",
    }


def shown(table: pd.DataFrame | None) -> list[dict[str, str]]:
    """For a report."""
    rows = [] if table is None else table.to_dict("records")
    return [{key.replace("_", " "): short(value) for key, value in row.items()} for row in rows]


def short(value: object) -> str:
    if pd.isna(value):
        return ""
    return f"{float(f'{value:.3g}'):.10g}" if isinstance(value, float) else str(value)
