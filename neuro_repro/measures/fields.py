"""Measures of place fields [places, units]. A place that was never visited is NaN."""

import numpy as np
import numpy.typing as npt
import scipy

from neuro_repro.measures.geometry import adjacent
from neuro_repro.measures.statistics import Floats

LEAST_COHERENCE = 0.5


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
    return np.maximum((shares * scipy.special.xlogy(relative, relative)).sum(0), 0) / np.log(2)


def coherence(fields: Floats, neighbours: npt.NDArray[np.bool_]) -> Floats:
    """The correlation of a unit's activity with its mean in the neighbouring places (Muller & Kubie 1989).

    `neighbours` [places, places] is true for adjacent places. A constant or dead unit has 0.
    """
    rates = np.maximum(fields, 0).astype(float)
    around = neighbours @ rates / np.maximum(neighbours.sum(1, keepdims=True), 1)
    own, around = rates - rates.mean(0), around - around.mean(0)
    sizes = np.linalg.norm(own, axis=0) * np.linalg.norm(around, axis=0)
    return (own * around).sum(0) / np.where((np.ptp(rates, axis=0) == 0) | (sizes == 0), np.inf, sizes)


def is_patch(fields: Floats, rows: Floats, columns: Floats, neighbours: npt.NDArray[np.bool_]) -> Floats:
    """1 for a unit whose places above half its peak form one patch; otherwise 0.

    A patch holds at most half of the places, and unlike a ramp or a band it crosses the maze in no direction.
    """

    def forms_one(inside: npt.NDArray[np.bool_]) -> bool:
        if not 0 < inside.mean() <= 0.5:
            return False
        crosses = any(0 < np.ptp(axis) == np.ptp(axis[inside]) for axis in (rows, columns))
        return (
            not crosses and scipy.sparse.csgraph.connected_components(neighbours[inside][:, inside])[0] == 1
        )

    patches = [forms_one(field > field.max() / 2) for field in fields.T]
    return np.where(np.isfinite(fields).all(0), patches, np.nan)


def field_measures(fields: Floats, rows: Floats, columns: Floats, visits: Floats) -> dict[str, Floats]:
    """For each unit. It is a place cell if it is coherent and its field `is_patch`."""
    neighbours = adjacent(rows, columns)
    coherences = coherence(fields, neighbours)
    return {
        "information": skaggs_information(fields, visits),
        "coherence": coherences,
        "place_cells": is_patch(fields, rows, columns, neighbours) * (coherences >= LEAST_COHERENCE),
        "inactive": np.isnan(peaks(fields)),
    }


def scaled_to_peak(field: Floats) -> Floats:
    return np.maximum(field, 0) / (field.max() if field.max() > 0 else 1)


def skew(fields: Floats) -> Floats:
    """The skewness of each unit's activity along a ring (Mehta et al. 2000). A tail behind is negative.

    The ring is cut opposite the peak. Activity counts from 0 or the unit's lowest, and must span two places.
    """
    offsets = laps_ahead(np.arange(len(fields), dtype=float)[:, None], peaks(fields), len(fields))
    rates = np.maximum(fields, 0).astype(float)
    mass = (rates - rates.min(0)) * (offsets > -0.5)
    with np.errstate(invalid="ignore"):
        mass /= mass.sum(0)
        offsets -= (mass * offsets).sum(0)
        return (mass * offsets**3).sum(0) / (mass * offsets**2).sum(0) ** 1.5


def peaks(fields: Floats) -> Floats:
    """Each unit's most active place; NaN for a unit that is positive nowhere."""
    known = np.nan_to_num(fields, nan=-np.inf)
    return np.where(known.max(0) > 0, known.argmax(0), np.nan)


def laps_ahead(places: Floats, origins: Floats | int, length: int) -> Floats:
    """The shortest signed way round a ring, from -0.5 up to 0.5."""
    return ((places - origins + length // 2) % length - length // 2) / length
