"""The gathering of place fields near a reward (Gauthier & Tank 2018)."""

import numpy as np
import pandas as pd

from neuro_repro.analyses.common.recorded import Take
from neuro_repro.analyses.common.ring import LAPS, RingAnalysis, histogram, pooled_note
from neuro_repro.analyses.common.study import Findings, Study, ranged
from neuro_repro.measures.fields import laps_ahead, peaks
from neuro_repro.recording.format import Recording
from neuro_repro.spec.phase import Phase


class RewardPeaks(RingAnalysis):
    """Where on the ring the units peak, in laps from the reward. By chance their mean distance is 0.25."""

    measures = ("distance", "median_offset", "distance_minus_shuffled")

    shuffled: bool = False
    """Adds a control in which each array of weights in the layer's own network is shuffled."""

    def lacking(self) -> dict[str, str]:
        return {} if self.shuffled else {"distance_minus_shuffled": "`shuffled: true`"}

    def takes(self, phase: Phase) -> list[Take]:
        return super().takes(phase) + self.shuffled * [Take(self.layer_of(phase), None, "shuffled")]

    def findings(self, study: Study) -> Findings:
        samples, histograms, offsets = [], [], []
        for run, phase, _, paths in self.sources(study):
            offset, *controls = (_from_reward(Recording.load(path)) for path in paths)
            measures = {"distance": offset.abs().mean(), "median_offset": offset.median()}
            drawn = {run["condition"]: offset}
            for control in controls:
                measures["distance_minus_shuffled"] = measures["distance"] - control.abs().mean()
                drawn[f"{run['condition']}, shuffled weights"] = control
            samples.append(run | measures | {"units_left_out": offset.isna().sum()})
            for series, laps in drawn.items() if self.shows(run["condition"]) else ():
                offsets.append((series, laps.to_numpy()))
                counted = histogram(run | {"series": series}, laps.to_numpy(), phase.env.states)
                histograms.append(counted.assign(density=counted["share"] * phase.env.states))
        axes = {"x_label": "Peak, in laps after the reward", "y_label": "Share of units, over chance"}
        note = pooled_note(offsets, "being inactive")
        looks = {"title": "Peaks around the reward", "x_mark": 0, "y_mark": 1, "note": note}
        chart, table = study.profile(pd.concat(histograms), "laps", "density", (0, np.inf), **axes, **looks)
        ranges = ranged(distance=(0, 0.5), median_offset=LAPS, distance_minus_shuffled=LAPS)
        ranges |= ranged(units_left_out=(0, np.inf))
        return Findings(chart, table, pd.DataFrame(samples), ranges)


def _from_reward(recording: Recording) -> pd.Series:
    """Each unit's peak, in laps after the reward."""
    reward = int(recording.variables["goal"].argmax())
    return pd.Series(laps_ahead(peaks(recording.activity), reward, len(recording.activity)))
