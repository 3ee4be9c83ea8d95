"""Measures of learning curves [seeds, time]."""

import numpy as np

from neuro_repro.analysis.statistics import Floats


def smoothed(scores: Floats, window: int) -> Floats:
    """The centred moving average, over fewer points at the two ends. NaNs are left out."""
    time = np.arange(scores.shape[1])
    first, end = np.maximum(time - window // 2, 0), np.minimum(time + (window + 1) // 2, len(time))

    def window_sums(values: Floats) -> Floats:
        totals = np.pad(values.cumsum(1), ((0, 0), (1, 0)))
        return totals[:, end] - totals[:, first]

    with np.errstate(invalid="ignore"):
        return window_sums(np.nan_to_num(scores)) / window_sums(np.isfinite(scores) * 1.0)


def mean_score(scores: Floats) -> Floats:
    return np.ma.masked_invalid(scores).mean(1).filled(np.nan)


def curve_measures(
    scores: Floats, times: Floats, window: int, criterion: float | None, falls: bool = False
) -> dict[str, Floats]:
    """`area` is the mean score, and `final` that of the last window.

    `time_to_criterion` is when the smoothed score first reaches it, from above if it `falls`.
    A seed that never does gets the last
    time, which understates it, and 0 in `reached_criterion`.
    """
    levels = {"area": mean_score(scores), "final": mean_score(scores[:, -window:])}
    if criterion is None:
        return levels
    reached = (-1 if falls else 1) * (smoothed(scores, window) - criterion) >= -1e-9
    return levels | {
        "time_to_criterion": times[np.where(reached.any(1), reached.argmax(1), -1)],
        "reached_criterion": np.where(reached.any(1), 1.0, 0.0),
    }
