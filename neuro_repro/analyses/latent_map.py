"""The maze as it lies in a layer's activity."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from neuro_repro.analyses.common.recorded import LayerAnalysis, by_place
from neuro_repro.analyses.common.study import Findings, Study, ranged
from neuro_repro.figures.chart import Chart
from neuro_repro.measures.geometry import (
    goal_expansion,
    layout_correlation,
    principal_components,
    steps_between,
)
from neuro_repro.measures.statistics import CORRELATION
from neuro_repro.spec.base import Count


class LatentMap(LayerAnalysis):
    """A layer's first three principal components, and how well its distances keep the maze's layout."""

    measures = ("layout", "goal_expansion")
    needs = ("row", "column", "goal")

    seeds_shown: Annotated[Count, Field(le=12)] = 2
    """The first this many seeds are drawn. All are measured."""

    def findings(self, study: Study) -> Findings:
        samples, maps = [], []
        for run, recording in self.recordings(study):
            places, _ = by_place(recording)
            activity = places.activity
            (row, column, is_goal) = (places.variables[name] for name in self.needs)
            steps_apart = steps_between(row, column)
            layout = layout_correlation(activity, steps_apart)
            expansion = goal_expansion(activity, steps_apart, is_goal)
            samples.append(run | {"layout": layout, "goal_expansion": expansion})
            if run["seed"] in study.seeds[: self.seeds_shown]:
                half = np.where(2 * row <= row.min() + row.max(), "top ", "bottom ")
                side = np.where(2 * column <= column.min() + column.max(), "left", "right")
                scores = dict(zip(("pc1", "pc2", "pc3"), principal_components(activity, 3).T, strict=True))
                cells = {**places.variables, "quadrant": half + side, **scores}
                maps.append(pd.DataFrame(samples[-1] | cells))
        table = pd.concat(maps, ignore_index=True).sort_values("seed", kind="stable")
        rho = table["layout"].map(" (ρ = {:.2f})".format)
        table["panel"] = study.run_labels(table, "checkpoint", "seed") + rho
        chart = Chart(
            kind="maps",
            title=f"The maze in the first three principal components ({self.layer_name(study)})",
            note="Lines join neighbouring cells; each axis has its own scale. "
            "ρ: rank correlation of distances in the layer and in the maze. "
            f"The first {table['seed'].nunique()} of {len(study.seeds)} seeds.",
            columns=min(4, max(2, len(self.shown) or len(study.experiment.variants))),
        )
        return Findings(chart, table, pd.DataFrame(samples), ranged(layout=CORRELATION))
