"""Place fields, and the share of place cells."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from neuro_repro.analyses.common.recorded import LayerAnalysis, by_place
from neuro_repro.analyses.common.study import Findings, Study, ranged
from neuro_repro.figures.chart import Chart
from neuro_repro.measures.fields import field_measures, scaled_to_peak
from neuro_repro.measures.statistics import CORRELATION, SHARE
from neuro_repro.spec.base import Count
from neuro_repro.spec.phase import Phase


class PlaceFields(LayerAnalysis):
    """The fields of a layer's units, negative activity set to 0, ranked by Skaggs information."""

    measures = ("information", "coherence", "place_cells")

    variables: tuple[str, str] = ("row", "column")
    """The two that make a place. Those that are not whole numbers are cut into 20 bins."""
    seeds_shown: Annotated[Count, Field(le=12)] = 3
    """The first this many seeds are drawn. All are measured."""
    units_shown: Annotated[Count, Field(le=100)] = 4
    """How many of each seed's most informative units are drawn."""

    def needed(self, phase: Phase) -> Sequence[str]:
        return self.variables

    def findings(self, study: Study) -> Findings:
        samples, fields = [], []
        for run, recording in self.recordings(study):
            places, visits = by_place(recording, self.variables)
            row, column = places.variables["row"], places.variables["column"]
            units = field_measures(places.activity, row, column, visits)
            samples.append(run | {name: values.mean() for name, values in units.items()})
            if run["seed"] in study.seeds[: self.seeds_shown] and self.shows(run["condition"]):
                for unit in np.argsort(-units["information"], kind="stable")[: self.units_shown]:
                    field = {"unit": unit, "information": units["information"][unit]}
                    field["activity"] = scaled_to_peak(places.activity[:, unit])
                    fields.append(pd.DataFrame(run | places.variables | field))
        table = pd.concat(fields, ignore_index=True)
        bits = table["information"].map("\n{:.2f} bits".format)
        table["panel"] = study.run_labels(table, "checkpoint", "seed", "unit") + bits
        seeds = f"seed {study.seeds[0]} of {len(study.seeds)}"
        if table["seed"].nunique() > 1:
            seeds = f"the first {table['seed'].nunique()} of {len(study.seeds)} seeds"
        note = f"The most informative units of {seeds}, each scaled to its peak."
        if self.variables != ("row", "column"):
            note += " Downwards {} grows, and rightwards {}.".format(*self.variables)
        columns = self.units_shown if self.units_shown <= 10 else 6
        title = f"Place fields ({self.layer_name(study)})"
        chart = Chart(kind="fields", title=title, note=note, columns=columns)
        ranges = ranged(information=(0, np.inf), coherence=CORRELATION, place_cells=SHARE, inactive=SHARE)
        return Findings(chart, table, pd.DataFrame(samples), ranges)
