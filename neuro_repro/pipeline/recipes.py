"""The figure that sets the agents of the paper's recipe beside those of the quick one."""

from pathlib import Path

import pandas as pd

from neuro_repro.analyses.common.study import seed_columns
from neuro_repro.figures.chart import Chart, read_chart
from neuro_repro.figures.draw import draw
from neuro_repro.files import write_text
from neuro_repro.measures.statistics import CORRELATION, mean_interval
from neuro_repro.tables import write_frame

# For each recipe: its folder, and its analyses of choices and of the GRU's manifold.
RECIPES = {"the paper's": ("towers", "S1A", "6"), "quick": ("towers-quick", "choices", "manifold")}
MEASURES = {
    "accuracy": "Correct choices",
    "evidence_r": "Evidence in 3 dimensions (r)",
    "position_r": "Position in 3 dimensions (r)",
    "luminance_r": "Luminance in 3 dimensions (r)",
}


def draw_recipes(published: Path, target: Path) -> None:
    """From the two specs' published tables."""
    dots, clouds = [], []
    for recipe, (folder, choices, manifold) in RECIPES.items():
        tables = (
            pd.read_csv(published / folder / f"seeds/{name}.csv", index_col="seed")
            for name in (choices, manifold)
        )
        seeds = pd.concat(tables, axis=1)
        for measure, panel in MEASURES.items():
            row = {"kind": "dots", "panel": panel, "series": recipe}
            dots.append(
                row | mean_interval(seeds[measure], CORRELATION) | seed_columns(seeds.index, seeds[measure])
            )
        _, points = read_chart(published / folder / f"{manifold}.json")
        for panel in points["panel"].unique()[:2]:  # the first seed's evidence and position
            title = f"{recipe.capitalize()} recipe: {panel.rpartition(', ')[2]}"
            clouds.append(points[points["panel"] == panel].assign(kind="clouds", panel=title))
    chart = Chart(
        kind="clouds",
        title="Two recipes for the same network",
        note="Above: the mean, its 95% interval and each agent; r is that of a Gaussian process on the GRU's "
        "manifold, in held-out trials. Below: that manifold in each recipe's first agent.",
        columns=len(MEASURES),
        x_label="MIND",
        series=list(RECIPES),
        y_range=(0, 1),
    )
    write_frame(target / "recipes.csv", pd.concat([pd.DataFrame(dots), *clouds]).drop(columns="condition"))
    write_text(target / "recipes.json", chart.model_dump_json(indent=1) + "\n")
    draw(target / "recipes.json", target)
