"""What the analyses of fields on a circular track share."""

import numpy as np
import pandas as pd

from neuro_repro.analyses.common.recorded import LayerAnalysis, Run
from neuro_repro.measures.statistics import Floats, shares

LAPS = (-0.5, 0.5)


class RingAnalysis(LayerAnalysis):
    needs = ("position", "goal")
    needs_every_state = True


def histogram(run: Run, laps: Floats, length: int) -> pd.DataFrame:
    """The share of units at each offset round a ring of this many cells."""
    centres = (np.arange(length) - length // 2) / length
    edges = np.append(centres, centres[-1] + 1 / length) - 0.5 / length
    return pd.DataFrame(run | {"laps": centres, "share": shares(laps, edges)})


def pooled_note(offsets: list[tuple[str, Floats]], reason: str) -> str:
    """From each run's series and its units' offsets."""
    pooled = pd.concat(pd.Series(laps, [name] * len(laps)) for name, laps in offsets)
    medians = ", ".join(f"{name} {x:.3f}" for name, x in pooled.groupby(level=0, sort=False).median().items())
    left_out = f"{pooled.isna().sum()} of {len(pooled)} units are left out, {reason}."
    return f"Median of all runs' units: {medians}. {left_out}"
