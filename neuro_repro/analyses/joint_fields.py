"""Joint fields of evidence and position (Nieh et al. 2021)."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from neuro_repro.analyses.common.accumulation import AccumulationAnalysis
from neuro_repro.analyses.common.recorded import Run
from neuro_repro.analyses.common.study import (
    HEATMAP_COLUMNS,
    Findings,
    Study,
    panel_names,
    ranged,
    unit_range,
)
from neuro_repro.figures.chart import Chart
from neuro_repro.measures.accumulation import bin_centres, joint_fields
from neuro_repro.measures.statistics import SHARE, UNBOUNDED
from neuro_repro.recording.format import Recording
from neuro_repro.spec.base import Count


class JointFields(AccumulationAnalysis):
    """Units whose activity takes both evidence and position to explain, across trials."""

    measures = ("joint", "position_r2", "evidence_r2", "joint_r2")
    needs = ("position", "evidence")

    bins: Annotated[Count, Field(ge=3, le=40)] = 10
    """Equal bins of each variable."""
    units_shown: Annotated[Count, Field(le=24)] = 6
    """How many are drawn: the first seed's that gain most from the second variable."""

    def of(self, recordings: Iterator[tuple[Run, Recording]], study: Study, whose: str) -> Findings:
        samples, maps = [], []
        for run, recording in recordings:
            position, evidence = recording.variables.values()
            found = joint_fields(recording.activity, recording.trial, position, evidence, self.bins)
            explained = pd.DataFrame(found.explained)
            samples.append(run | {"joint": found.is_joint.mean(), **explained.add_suffix("_r2").mean()})
            order = np.lexsort([-np.nan_to_num(found.gain), ~found.is_joint])
            for unit in order[: self.units_shown] if run["seed"] == study.seeds[0] else ():
                y, x = np.meshgrid(
                    bin_centres(evidence, self.bins), bin_centres(position, self.bins), indexing="ij"
                )
                field = pd.Series(found.fields[..., unit].ravel())
                cells = {"x": x.ravel(), "y": y.ravel(), "value": unit_range(field).round(2)}
                maps.append(
                    pd.DataFrame(run | cells | {"unit": f"unit {unit}, R² {explained['joint'][unit]:.2f}"})
                )
        table = pd.concat(maps, ignore_index=True)
        table["panel"] = panel_names(study.run_labels(table, "checkpoint"), table["unit"])
        note = f"{study.example_note}The units that gain most from both variables, "
        note += "each scaled from 0 to 1. Grey did not occur."
        axes: dict[str, Any] = {"x_label": "Position", "y_label": "Evidence", "columns": 3}
        chart = Chart(kind="heatmaps", title=f"Fields of evidence and position ({whose})", note=note, **axes)
        ranges = ranged(joint=SHARE, **dict.fromkeys(self.measures[1:], UNBOUNDED))
        return Findings(chart, table[HEATMAP_COLUMNS], pd.DataFrame(samples), ranges)
