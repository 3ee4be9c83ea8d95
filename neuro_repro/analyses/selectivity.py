"""Selectivity for a rewarded grating (Poort et al. 2015)."""

from typing import Literal

import numpy as np
import pandas as pd
import scipy

from neuro_repro.analyses.common.recorded import LayerAnalysis, Run
from neuro_repro.analyses.common.study import Findings, Measure, Study, ranged
from neuro_repro.figures.chart import Chart
from neuro_repro.measures.statistics import SHARE, Floats, shares
from neuro_repro.measures.tuning import selective_shares, selectivity_index
from neuro_repro.recording.format import Recording

FRAMES_COMPARED, SELECTIVE = 3, 1
EDGES = np.linspace(-3.1, 3.1, 32)


class Selectivity(LayerAnalysis):
    """Each unit's preference for the vertical grating, at the first chosen checkpoint and the last."""

    measures = ("shift", "vertical_gain", "angled_gain", "vertical_minus_angled_gain")
    needs = ("vertical", "grating")
    compares = needs_every_state = True

    show: Literal["distribution", "shares"] = "distribution"
    """The distribution of selectivity, or the shares of units beyond 1 and -1."""

    def findings(self, study: Study) -> Findings:
        samples, rows, pooled, is_curve = [], list[Run](), [], self.show == "distribution"
        for run, *pair in self.before_and_after(study):
            indices = np.array([grating_selectivity(recording) for recording in pair])
            selective = dict(zip(("vertical", "angled"), selective_shares(indices, SELECTIVE), strict=True))
            vertical, angled = (after - before for before, after in selective.values())
            values = indices[1].mean() - indices[0].mean(), vertical, angled, vertical - angled
            samples.append(run | dict(zip(self.measures, values, strict=True)))
            pooled += [indices] * self.shows(run["condition"])
            for time, when in enumerate(("before", "after")):
                if is_curve:
                    bins = zip((EDGES[1:] + EDGES[:-1]) / 2, shares(indices[time], EDGES), strict=True)
                    points = [(when, round(at, 9), share) for at, share in bins]
                else:
                    points = [(f"{name}, {when}", 0, share[time]) for name, share in selective.items()]
                rows += [run | {"series": name, "index": at, "share": share} for name, at, share in points]
        keys = "series", "index"
        table = study.averaged(
            pd.DataFrame(rows), "share", Measure(SHARE), *keys, each_seed=not is_curve, is_curve=is_curve
        )
        table["panel"], note = study.run_labels(table), study.seeds_note(table, is_curve=is_curve)
        if is_curve:
            welch = scipy.stats.ttest_ind(*np.hstack(pooled), equal_var=False, nan_policy="omit")
            note += " With all units pooled, as in the paper, "
            note += f"Welch's t of before against after is {welch.statistic:.2f}."
            axes = {"x_label": "Selectivity (vertical is positive)", "y_label": "Share of units"}
            chart = Chart(
                kind="lines", title="Selectivity", x="index", x_mark=0, note=note, columns=3, **axes
            )
        else:
            table = table.iloc[np.argsort(table["series"].str.startswith("angled"), kind="stable")]
            y_label = f"Share of units with selectivity beyond {SELECTIVE}"
            chart = Chart(kind="dots", title="Selective units", y_label=y_label, note=note, columns=3)
        ranges = ranged(vertical_gain=(-1, 1), angled_gain=(-1, 1), vertical_minus_angled_gain=(-2, 2))
        return Findings(chart, table, pd.DataFrame(samples), ranges)


def grating_selectivity(recording: Recording) -> Floats:
    activity = recording.activity
    vertical = recording.variables["vertical"]
    grating = recording.variables["grating"]
    first, second = (activity[grating & (vertical == side)][:FRAMES_COMPARED] for side in (True, False))
    # The approach is the same before both gratings, and counts once. Recordings of format 1 lack `ended`.
    approach = vertical & ~grating & ~recording.variables.get("ended", np.zeros_like(grating))
    return selectivity_index(first, second, activity[grating | approach])
