"""Binning, aligning and restricting in time, by pynapple. Times are in seconds."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from neuro_repro.errors import InputError
from neuro_repro.recording.readers.request import Column, check_activity_shape
from neuro_repro.recording.readers.source import Flags

PAUSE = 1.5  # A wait of more than this many usual intervals means that samples are missing.
TICK = 1e-6  # pynapple counts both ends as part of an interval, and parts touching ones by this much.


def usual_interval(times: Column) -> float:
    waits = np.diff(times)
    return float(np.median(waits[waits > 0])) if (waits > 0).any() else 0.0


def pauses(times: Column) -> Flags:
    """The samples that follow a pause, or a clock's return to its start."""
    waits = np.diff(times, prepend=times[0])
    return (waits > PAUSE * usual_interval(times)) | (waits < 0)


def check_order(name: str, times: Column) -> None:
    rows = np.flatnonzero(np.isfinite(times))
    if not len(rows):
        raise InputError(f"{name!r} has no time stamps.")
    if len(back := rows[1:][np.diff(times[rows]) < 0]):
        raise InputError(
            f"the time stamps of {name!r} go back at sample {back[0]:,}, to {times[back[0]]:g} s. "
            "Put the samples in order, on one clock for the whole session."
        )


def merged(spans: Column) -> Any:
    """[intervals, start and stop] as a set, in which those that touch are one."""
    import pynapple as nap

    spans = spans[spans[:, 1] > spans[:, 0]]
    return nap.IntervalSet(spans[:, 0], spans[:, 1] + TICK / 10)


def shared_time(observed: Sequence[Column]) -> Column:
    distinct = {spans.tobytes(): spans for spans in observed}.values()
    return reduce(lambda one, other: one.intersect(other), map(merged, distinct)).values


def count_spikes(name: str, trains: Sequence[Column], spans: Column, seconds: float) -> tuple[Column, Column]:
    """[bins, units] and the middle of each bin, for the whole bins that fit in each span."""
    import pynapple as nap

    bins = np.floor((spans[:, 1] - spans[:, 0] + TICK) / seconds)
    check_activity_shape(name, (int(bins.sum()), len(trains)))
    if not bins.any():
        raise InputError(f"the units of {name!r} are never all observed for a whole bin of {seconds:g} s.")
    epochs = nap.IntervalSet(np.c_[spans[:, 0], spans[:, 0] + bins * seconds][bins > 0])
    group = {unit: nap.Ts(np.sort(train), time_support=epochs) for unit, train in enumerate(trains)}
    counts = nap.TsGroup(group, time_support=epochs, bypass_check=True).count(seconds, dtype=np.float32)
    return counts.values, counts.t


def rows_at(own: Column, times: Column, reach: float = np.inf, mode: str = "closest") -> Column:
    """For each time the row of `own` that is "closest", or last "before" it. -1 if none is within reach."""
    import pynapple as nap

    known, asked, rows = np.flatnonzero(np.isfinite(own)), np.isfinite(times), np.full(len(times), -1)
    known = known[np.diff(own[known], append=np.inf) > 0]  # Of equal stamps, the last holds.
    if len(known) and asked.any():
        both = np.r_[own[known], times[asked]]
        always = nap.IntervalSet(both.min() - 1, both.max() + 1)
        numbered = nap.Tsd(own[known], known.astype(float), time_support=always)
        found = nap.Ts(times[asked], time_support=always).value_from(numbered, always, mode).values
        rows[asked] = np.nan_to_num(found, nan=-1)
    return np.where(abs(own[rows] - times) <= reach, rows, -1) if len(own) else rows


def nearest(own: Column, times: Column) -> Column:
    """Near is within the usual interval of either clock."""
    return rows_at(own, times, max(PAUSE * usual_interval(own), usual_interval(times)) / 2)


def interpolated(own: Column, values: Column, times: Column) -> Column:
    """Linear between stamps, for `times` that lie near them."""
    import pynapple as nap

    known, always = np.isfinite(own), nap.IntervalSet(times[0] - 1e9, times[-1] + 1e9)
    series = nap.Tsd(own[known], values[known], time_support=always)
    return series.interpolate(nap.Ts(times, time_support=always), always).values


def containing(starts: Column, stops: Column, times: Column) -> Column:
    """The interval that each time lies in, or -1. One ends just before its stop, or where the next starts."""
    import pynapple as nap

    order = np.flatnonzero(np.isfinite(starts) & np.isfinite(stops) & (stops > starts))
    order = order[np.argsort(starts[order], kind="stable")]
    ends = np.minimum(stops[order], np.append(starts[order][1:], np.inf)) - TICK
    order, ends = order[ends > starts[order] + TICK], ends[ends > starts[order] + TICK]
    asked, places = np.isfinite(times), np.full(len(times), -1)
    if len(order):
        found = nap.IntervalSet(starts[order], ends).in_interval(nap.Ts(times[asked]))
        places[asked] = np.nan_to_num(found, nan=-1)
    return np.append(order, -1)[places]


def touching(spans: Column, times: Column, width: float) -> Flags:
    """The samples, each `width` long, that overlap a span. One without a start or a stop runs on."""
    ends, margin = (np.nanmin(times) - 1, np.nanmax(times) + 1), max(width / 2 - 2 * TICK, 0)
    spans = merged(np.where(np.isfinite(spans), spans, ends) + np.array([-margin, margin])).values
    return containing(spans[:, 0], spans[:, 1], times) >= 0
