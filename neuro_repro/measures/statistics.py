"""Statistics over seeds. The seed is always the sample, and one procedure gives every interval and every p.

That procedure is Student's t, or Welch's for two groups, with one guard for measures that have a range.
Seeds that tie show too little spread: eight scores of 1 do not prove a mean of 1. So if half of the seeds lie
at an end of the range, or all are equal, the lower limit is taken as if one more seed had the lowest possible
value, and the upper limit likewise. For scores of 0 and 1 this comes close to Clopper and Pearson's interval.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import numpy.typing as npt
import scipy

Floats = npt.NDArray[np.floating[Any]]
Range = tuple[float, float]
UNBOUNDED: Range = (-np.inf, np.inf)
SHARE: Range = (0.0, 1.0)
CORRELATION: Range = (-1.0, 1.0)
LEVEL, POWER = 0.05, 0.8
DIGITS = 9  # Values that agree this far are equal on paper.
# A difference that is the same in this many seeds, and not 0, passes the sign test, and needs no guard.
LEAST_REPEATS = 6
MOST_SEEDS_ADVISED = 10_000


@dataclass(frozen=True)
class Sample:
    values: Floats  # [seeds, ...]; NaN for a seed that is left out
    within: Range
    piles_up: Any  # [...]: whether the guard applies
    scale: float  # of the numbers that the values were computed from

    @classmethod
    def of(cls, values: npt.ArrayLike, within: Range = UNBOUNDED) -> "Sample":
        return cls.contrast(np.asarray(values, float)[..., None], [1], within)

    @classmethod
    def contrast(cls, columns: Floats, weights: npt.ArrayLike, within: Range = UNBOUNDED) -> "Sample":
        """Each seed's weighted sum of `columns` [seeds, ..., terms], such as a difference or a slope."""
        weights, columns = np.asarray(weights, float), np.where(np.isfinite(columns), columns, np.nan)
        # Single precision can put a reward of 0.1 just beside the end of its range.
        at_an_end = np.isclose(columns[..., None], within, rtol=1e-6, atol=0).any(-1).all(-1)
        extremes = np.sort(np.outer(weights[weights != 0], within)).sum(0)
        scale = 10 ** np.ceil(np.log10(np.fmax.reduce(abs(columns), axis=None, initial=0) or 1))
        values = _tidied((columns * weights).sum(-1), scale)
        seeds, highest = np.isfinite(values).sum(0), np.fmax.reduce(values, axis=0)
        is_repeated_difference = (weights < 0).any() & (highest != 0) & (seeds >= LEAST_REPEATS)
        are_equal = (np.fmin.reduce(values, axis=0) == highest) & ~is_repeated_difference
        return cls(values, (extremes[0], extremes[1]), (2 * at_an_end.sum(0) >= seeds) | are_equal, scale)

    def __neg__(self) -> "Sample":
        return Sample(-self.values, (-self.within[1], -self.within[0]), self.piles_up, self.scale)

    @property
    def seeds(self) -> Any:
        return np.isfinite(self.values).sum(0)

    def guarded(self) -> Floats:
        """The values behind the lower limit."""
        return np.concatenate([self.values, np.where(self.piles_up, self.within[0], np.nan)[None]])


def _tidied(values: Any, scale: float) -> Any:
    return np.round(values / scale, DIGITS) * scale + 0.0


def _mean(values: Floats) -> Any:
    return np.nansum(values, 0) / np.isfinite(values).sum(0)


def _lower_side(groups: Sequence[Sample], bound: float) -> tuple[Any, Any]:
    """The lower limit of the sum of the groups' means, and the one-sided p of its being at most `bound`."""
    samples = [group.guarded() for group in groups]
    sizes = np.array([np.isfinite(values).sum(0) for values in samples])
    squares = np.array([np.nansum((values - _mean(values)) ** 2, 0) for values in samples])
    variances, scale = squares / (sizes - 1) / sizes, max(group.scale for group in groups)
    mean, error = sum(map(_mean, samples)), _tidied(np.sqrt(variances.sum(0)), scale)
    # Welch and Satterthwaite's; for one group this is n - 1.
    freedom = np.where(error > 0, variances.sum(0) ** 2 / (variances**2 / (sizes - 1)).sum(0), 1)
    limit = np.maximum(
        mean - scipy.special.stdtrit(freedom, 1 - LEVEL / 2) * error, sum(g.within[0] for g in groups)
    )
    t = np.nan_to_num(_tidied(mean - bound, scale) / error, posinf=np.inf, neginf=-np.inf)
    # Without a lowest possible value, equal seeds give no limit.
    is_open = np.any([np.isinf(values).any(0) for values in samples], axis=0)
    return np.where(is_open, np.nan, _tidied(limit, scale)), np.where(
        is_open, 1, scipy.special.stdtr(freedom, -t)
    )


def estimate(sample: Sample, minus: Sample | None = None, bound: float = 0) -> dict[str, Any]:
    """The mean over the first axis, its 95% interval, and the two-sided p of its being `bound`.

    `minus` is an independent group. `seeds` counts the smaller group, and one seed has no interval.
    """
    groups = [sample] if minus is None else [sample, -minus]
    seeds = np.min([group.seeds for group in groups], axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = _tidied(sum(_mean(group.values) for group in groups), max(group.scale for group in groups))
        (low, above), (high, below) = _lower_side(groups, bound), _lower_side([-g for g in groups], -bound)
    spread = {"low": low, "high": 0 - high, "p": np.minimum(1, 2 * np.minimum(above, below))}
    low, high, p = (np.where(seeds > 1, value, np.nan)[()] for value in spread.values())
    return {"mean": mean, "low": low, "high": high, "seeds": seeds, "p": p}


def mean_interval(values: npt.ArrayLike, within: Range = UNBOUNDED) -> dict[str, Any]:
    """`estimate` without a test."""
    return {key: value for key, value in estimate(Sample.of(values, within)).items() if key != "p"}


def mean_band(values: npt.ArrayLike, within: Range) -> dict[str, Any]:
    """For drawing along a curve, where the guard would come and go: Student's interval, cut to the range."""
    band = estimate(replace(sample := Sample.of(values), piles_up=np.zeros_like(sample.piles_up)))
    del band["p"]
    return band | {end: np.clip(band[end], *within) for end in ("low", "high")}


def seeds_to_decide(sample: Sample, minus: Sample | None, *bounds: float) -> float:
    """About how many seeds would, four times in five, part the interval from one of `bounds`.

    That takes the present mean and spread for the true ones. NaN if no practical number would.
    """
    groups = [sample] if minus is None else [sample, -minus]
    if (present := min(group.seeds for group in groups)) < 2:
        return np.nan
    seeds, enough = np.arange(present + 1, MOST_SEEDS_ADVISED + 1), []
    mean, variance = sum(_mean(g.values) for g in groups), sum(np.nanvar(g.values, ddof=1) for g in groups)
    for bound in bounds:
        guards = np.array([abs(g.within[int(bound > mean)] - _mean(g.values)) for g in groups if g.piles_up])
        error = np.sqrt(variance / seeds + (guards**2).sum() / seeds**2)
        margin = guards.sum() / seeds + scipy.special.stdtrit(seeds - 1, 1 - LEVEL / 2) * error
        enough += list(
            seeds[margin + scipy.special.ndtri(POWER) * np.sqrt(variance / seeds) < abs(mean - bound)][:1]
        )
    return max(present + 1, float(f"{min(enough):.2g}")) if enough else np.nan


def slope_weights(x: npt.ArrayLike) -> Floats:
    """The contrast that gives the least-squares slope against `x`."""
    centred = np.asarray(x, float) - np.mean(np.asarray(x, float))
    with np.errstate(invalid="ignore"):
        return centred / (centred @ centred)


def shares(values: Floats, edges: Floats) -> Floats:
    """The share of the finite values in each bin; those beyond the edges count in the outer bins."""
    counts, _ = np.histogram(np.clip(values[np.isfinite(values)], edges[0], edges[-1]), edges)
    return counts / counts.sum() if counts.any() else np.full(len(counts), np.nan)
