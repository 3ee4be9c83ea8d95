"""Statistics over seeds. The seed is always the sample."""

from typing import Any

import numpy as np
import numpy.typing as npt
from scipy import special

from neuro_repro.streams import stream

Floats = npt.NDArray[np.floating[Any]]
LEVEL = 0.05
RESAMPLES = 10_000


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


def bootstrap_interval(values: Floats) -> dict[str, Any]:
    """Like `mean_interval`, from the percentiles of resampled means. Every call resamples alike."""
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return mean_interval(np.append(values, np.nan))
    random = stream(0, "bootstrap")
    means = [
        values[random.integers(len(values), size=(100, len(values)))].mean(1) for _ in range(RESAMPLES // 100)
    ]
    low, high = np.quantile(means, [LEVEL / 2, 1 - LEVEL / 2])
    return {"mean": values.mean(), "low": low, "high": high, "seeds": len(values)}


def slopes(values: Floats, x: npt.ArrayLike) -> Floats:
    """The least-squares slope of each row of `values` against `x`."""
    centred = np.asarray(x, float) - np.mean(np.asarray(x, float))
    with np.errstate(invalid="ignore"):
        return values @ centred / (centred @ centred)


def shares(values: Floats, edges: Floats) -> Floats:
    """The share of the finite values in each bin; those beyond the edges count in the outer bins."""
    counts, _ = np.histogram(np.clip(values[np.isfinite(values)], edges[0], edges[-1]), edges)
    return counts / counts.sum() if counts.any() else np.full(len(counts), np.nan)


def holm(p_values: npt.ArrayLike) -> Floats:
    """Holm's (1979) correction for several tests."""
    p = np.asarray(p_values, float)
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
