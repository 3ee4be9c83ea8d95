"""The backward shift and skew of place fields (Mehta et al. 1997, 2000)."""

from typing import Literal

import numpy as np
import pandas as pd

from neuro_repro.analyses.common.ring import LAPS, RingAnalysis, histogram, pooled_note
from neuro_repro.analyses.common.study import Findings, Study, ranged
from neuro_repro.figures.chart import Chart
from neuro_repro.measures.fields import laps_ahead, peaks, scaled_to_peak, skaggs_information, skew
from neuro_repro.measures.statistics import SHARE


class FieldShift(RingAnalysis):
    """How far each unit's peak moves along the ring from the first chosen checkpoint to the last, in laps."""

    measures = ("median_shift", "mean_shift", "skew_change")
    compares = True

    show: Literal["shifts", "fields"] = "shifts"
    """The distribution of shifts, or the fields of the first seed's two most informative units."""

    def findings(self, study: Study) -> Findings:
        samples, histograms, examples, shifts = [], [], [], []
        for run, before, after in self.before_and_after(study):
            length = len(after.activity)
            laps = laps_ahead(peaks(after.activity), peaks(before.activity), length)
            shift = pd.Series(laps)
            measures = {
                "median_shift": shift.median(),
                "mean_shift": shift.replace(-0.5, 0).mean(),  # Half a lap is as much backwards as forwards.
                "skew_change": pd.Series(skew(after.activity) - skew(before.activity)).median(),
                "units_left_out": shift.isna().sum(),
            }
            samples.append(run | measures)
            histograms.append(histogram(run, laps, length))
            shifts += [(run["condition"], laps)] * self.shows(run["condition"])
            order = np.argsort(-skaggs_information(after.activity * np.isfinite(laps)), kind="stable")
            for unit in order[:2] if run["seed"] == study.seeds[0] else ():
                for series, recording in (("before", before), ("after", after)):
                    line = {"unit": unit, "series": series, "position": np.arange(length)}
                    field = scaled_to_peak(recording.activity[:, unit])
                    examples.append(pd.DataFrame(run | line | {"mean": field}))
        if self.show == "fields":
            table = pd.concat(examples, ignore_index=True).assign(low=np.nan, high=np.nan)
            table["panel"] = study.run_labels(table, "unit")
            note = f"Seed {study.seeds[0]}'s two most informative units that are active at both times. "
            note += "The agent runs rightwards."
            axes = {"x": "position", "x_label": "Cell", "y_label": "Activity over its peak"}
            chart = Chart(kind="lines", title="Fields on the ring", note=note, columns=2, **axes)
        else:
            note = pooled_note(shifts, "being inactive at one of the two times")
            axes = {"x_label": "Shift (laps; forwards is positive)", "y_label": "Share of units"}
            looks = {"title": "Shift of the fields' peaks", "x_mark": 0, "note": note}
            chart, table = study.profile(pd.concat(histograms), "laps", "share", SHARE, **axes, **looks)
        ranges = ranged(median_shift=LAPS, mean_shift=LAPS, units_left_out=(0, np.inf))
        return Findings(chart, table, pd.DataFrame(samples), ranges)
