"""Choice-selective sequences (Harvey et al. 2012; Nieh et al. 2021)."""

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
from neuro_repro.measures.accumulation import Sequences, bin_centres, choice_sequences
from neuro_repro.measures.statistics import CORRELATION, SHARE, Floats
from neuro_repro.recording.format import Recording
from neuro_repro.spec.base import Count

SIDES = ("left", "right")


class ChoiceSequences(AccumulationAnalysis):
    """Units that tell the coming choice at some place. Even trials order them, and odd ones are drawn."""

    measures = ("selective", "sequence_r")
    needs = ("position", "choice")

    bins: Annotated[Count, Field(ge=3, le=100)] = 20
    """Equal bins of position."""

    def of(self, recordings: Iterator[tuple[Run, Recording]], study: Study, whose: str) -> Findings:
        samples, maps = [], []
        for run, recording in recordings:
            position, choice = recording.variables.values()
            found = choice_sequences(recording.activity, recording.trial, position, choice, self.bins)
            first, second = (pd.Series(peaks[found.side >= 0]) for peaks in found.peak)
            sequence_r = (
                first.corr(second, "spearman") if min(first.nunique(), second.nunique()) > 2 else np.nan
            )
            samples.append(run | {"selective": found.is_selective.mean(), "sequence_r": sequence_r})
            if run["seed"] == study.seeds[0]:
                maps += [cells.assign(**run) for cells in _maps(found, bin_centres(position, self.bins))]
        table = pd.concat(maps, ignore_index=True)
        table["panel"] = panel_names(study.run_labels(table, "checkpoint"), table["trials"], ": ")
        note = f"{study.example_note}Odd trials, scaled from 0 to 1 for each unit, and ordered by "
        note += "the peaks in the even ones. Units that prefer left lie below the grey line."
        axes: dict[str, Any] = {"x_label": "Position", "y_label": "Choice-selective units", "columns": 2}
        chart = Chart(kind="heatmaps", title=f"Choice-selective sequences ({whose})", note=note, **axes)
        ranges = ranged(selective=SHARE, sequence_r=CORRELATION)
        return Findings(chart, table[HEATMAP_COLUMNS], pd.DataFrame(samples), ranges)


def _maps(found: Sequences, centres: Floats) -> Iterator[pd.DataFrame]:
    order = np.argsort(found.peak[0], kind="stable")
    curves = pd.DataFrame(np.vstack(list(found.curves)))
    scaled = unit_range(curves).round(2).to_numpy().reshape(found.curves.shape)
    for name, own in zip(SIDES, scaled, strict=True):
        left, right = (own[:, order[found.side[order] == side]] for side in (0, 1))
        cells = pd.DataFrame(
            np.column_stack([left, np.full(len(own), np.nan), right]), pd.Index(centres, name="x")
        )
        yield cells.reset_index().melt("x", var_name="y").assign(trials=f"{name} choices")
