"""Tuning curves."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from neuro_repro.analyses.common.recorded import PlayAnalysis
from neuro_repro.analyses.common.study import (
    HEATMAP_COLUMNS,
    Findings,
    Study,
    panel_names,
    ranged,
    unit_range,
)
from neuro_repro.figures.chart import Chart
from neuro_repro.measures.statistics import SHARE, Floats
from neuro_repro.measures.tuning import bin_edges, monotonicity, tuning_curves
from neuro_repro.spec.phase import Phase

LEAST_SAMPLES, BINS, MONOTONIC = 20, 20, 0.8
LEAST_BINS = 5  # In fewer, noise is often monotonic.


class Tuning(PlayAnalysis):
    """Each unit's mean activity by each variable, and the share of units that are monotonic in it."""

    def _trends(self, phase: Phase) -> list[str]:
        """The variables whose monotonicity is measured. The towers' luminance is only drawn."""
        return self.variables_in(phase)[: None if self.variables else 2]

    def measures_in(self, phase: Phase) -> Sequence[str]:
        """`rarer_sign`: of the units monotonic in the first variable, the share in the rarer direction."""
        return [*(f"monotonic_in_{name}" for name in self._trends(phase)), "rarer_sign"]

    def findings(self, study: Study) -> Findings:
        samples, maps, ranges = [], [], {"rarer_sign": (0.0, 0.5), "constant_units": (0.0, np.inf)}
        for run, phase, _, (path,) in self.sources(study):
            recording, trends = self.analysed_steps(path), {}
            varies = np.ptp(recording.activity, axis=0) > 0
            for name in self.variables_in(phase):
                values = recording.variables[name]
                edges = bin_edges(values, BINS)
                curves = tuning_curves(recording.activity[:, varies], values, edges, LEAST_SAMPLES)
                has_trend = np.isfinite(curves).all(1).sum() >= LEAST_BINS
                trends[name] = pd.Series(monotonicity(curves) if has_trend else [], dtype=float)
                maps.append(_sorted_by_peak(curves, edges).assign(**run, variable=name))
            monotonic = {name: trends[name].abs() >= MONOTONIC for name in self._trends(phase)}
            rising = next((trends[name][units] > 0).mean() for name, units in monotonic.items())
            measures = {f"monotonic_in_{name}": units.mean() for name, units in monotonic.items()}
            ranges |= dict.fromkeys(measures, SHARE)
            measures |= {"rarer_sign": min(rising, 1 - rising), "constant_units": (~varies).sum()}
            samples.append(run | measures)
        table = pd.concat(maps, ignore_index=True)
        table["panel"] = panel_names(study.run_labels(table, "checkpoint", "seed"), table["variable"])
        note = (
            f"Mean activity in {self.steps_note}, scaled from 0 to 1 for each unit. {phase.env.units_note}"
            f"Grey bins have under {LEAST_SAMPLES} samples. "
            f"{sum(sample['constant_units'] for sample in samples)} constant units are left out in all."
        )
        title = f"Tuning ({self.layer_name(study)})"
        chart = Chart(kind="heatmaps", title=title, y_label="Units, by peak", note=note, columns=3)
        return Findings(chart, table[HEATMAP_COLUMNS], pd.DataFrame(samples), ranged(**ranges))


def _sorted_by_peak(curves: Floats, edges: Floats) -> pd.DataFrame:
    """The cells of a heat map: x is a bin's centre and y a unit's rank."""
    scaled = unit_range(pd.DataFrame(curves, ((edges[1:] + edges[:-1]) / 2).round(2)))
    order = np.argsort(scaled.fillna(-1).to_numpy().argmax(0), kind="stable")
    cells = scaled[order].set_axis(range(len(order)), axis=1).round(2)
    return cells.rename_axis(index="x").reset_index().melt("x", var_name="y")
