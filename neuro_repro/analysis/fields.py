"""Measures of place fields [places, units]. A place that was never visited is NaN."""

import numpy as np
from scipy.special import xlogy

from neuro_repro.analysis.statistics import Floats


def skaggs_information(fields: Floats, occupancy: Floats | None = None) -> Floats:
    """Bits per unit of activity: the sum over places of p (r / mean) log2(r / mean) (Skaggs et al. 1992).

    Negative activity counts as 0. A constant or dead unit has 0 bits, and one that is NaN everywhere NaN.
    """
    visited = np.isfinite(fields)
    rates = np.where(visited, np.maximum(fields, 0), 0).astype(float)
    weights = visited * (1.0 if occupancy is None else occupancy[:, None])
    with np.errstate(invalid="ignore"):
        shares = weights / weights.sum(0)
    means = (shares * rates).sum(0)
    relative = rates / np.where(means > 0, means, 1)
    return np.maximum((shares * xlogy(relative, relative)).sum(0), 0) / np.log(2)


def peaks(fields: Floats) -> Floats:
    """Each unit's most active place; NaN for a unit that is positive nowhere."""
    known = np.nan_to_num(fields, nan=-np.inf)
    return np.where(known.max(0) > 0, known.argmax(0), np.nan)


def laps_ahead(places: Floats, origins: Floats | int, length: int) -> Floats:
    """The shortest signed way round a ring, from -0.5 up to 0.5."""
    return ((places - origins + length // 2) % length - length // 2) / length
