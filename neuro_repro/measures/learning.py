"""Measures of learning curves [seeds, time]. NaNs, such as updates in which no trial ended, are left out."""

import numpy as np

from neuro_repro.files import Array
from neuro_repro.measures.statistics import Floats


def _window_means(scores: Floats, first: Array, end: Array) -> Floats:
    def window_sums(values: Floats) -> Floats:
        totals = np.pad(values.cumsum(1), ((0, 0), (1, 0)))
        return totals[:, end] - totals[:, first]

    with np.errstate(invalid="ignore"):
        return window_sums(np.nan_to_num(scores)) / window_sums(np.isfinite(scores) * 1.0)


def smoothed(scores: Floats, window: int) -> Floats:
    """For drawing: the centred moving average, over fewer points at the two ends."""
    time = np.arange(scores.shape[1])
    return _window_means(
        scores, np.maximum(time - window // 2, 0), np.minimum(time + (window + 1) // 2, len(time))
    )


def mean_score(scores: Floats) -> Floats:
    return np.ma.masked_invalid(scores).mean(1).filled(np.nan)


def time_to_criterion(scores: Floats, times: Floats, window: int, criterion: float) -> tuple[Floats, Floats]:
    """The end of the first full window whose mean meets the criterion, and whether there is one.

    A seed without one is censored at the last time. As all seeds are censored there alike, the mean of these
    times is the Kaplan-Meier restricted mean (Royston & Parmar 2013).
    """
    ends = np.arange(window, len(times) + 1)
    meets = _window_means(scores, ends - window, ends) >= criterion - 1e-9
    first = np.column_stack([meets, np.ones(len(scores), bool)]).argmax(1)
    return np.append(times[window - 1 :], times[-1])[first], np.where(meets.any(1), 1.0, 0.0)
