"""Statistics over seeds. The seed is always the sample."""

from typing import Any

import numpy as np
import numpy.typing as npt
from scipy import special

Floats = npt.NDArray[np.floating[Any]]
LEVEL = 0.05


def mean_interval(values: npt.ArrayLike) -> dict[str, Any]:
    """The mean over the first axis with its 95% Student-t interval.

    NaNs are left out, and `seeds` counts the rest. One seed has no interval.
    """
    samples = np.ma.masked_invalid(np.asarray(values, float))
    seeds, mean = samples.count(0), np.ma.filled(samples.mean(0), np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        variance = np.ma.filled(((samples - mean) ** 2).sum(0), np.nan) / (seeds - 1)
        half = special.stdtrit(seeds - 1, 1 - LEVEL / 2) * np.sqrt(variance / seeds)
    return {"mean": mean[()], "low": mean - half, "high": mean + half, "seeds": seeds}


def holm(p_values: npt.ArrayLike) -> Floats:
    """Holm's (1979) correction for several tests."""
    p = np.asarray(p_values, float)
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
