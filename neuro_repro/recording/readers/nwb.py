"""Neurodata Without Borders. Each series has its own clock, so all are brought to the activity's."""

from pathlib import Path
from typing import Any

import numpy as np

from neuro_repro.errors import InputError
from neuro_repro.recording.readers.request import (
    Column,
    Contents,
    Request,
    check_activity_shape,
    check_size,
    find,
    find_column,
    one_column,
)

PAUSE = 1.5  # A wait of more than this many usual intervals means that samples are missing.


def read_nwb(path: Path, request: Request) -> Contents:
    from pynwb import NWBHDF5IO, TimeSeries

    with NWBHDF5IO(path, "r") as io:
        file = io.read()
        series = {_dotted(part): part for part in file.objects.values() if isinstance(part, TimeSeries)}
        intervals = {name: (table, "id") for name, table in file.intervals.items()}
        for name, table in file.intervals.items():
            intervals |= {f"{name}.{column}": (table, column) for column in table.colnames}
        spikes = ["units"] if file.units is not None and "spike_times" in file.units.colnames else []

        name = find("--activity", request.activity, [*sorted(series), *spikes])
        if name in series:
            shape = series[name].data.shape
            check_activity_shape(name, shape[::-1] if request.transpose else shape)
            activity, notes = series[name].get_data_in_units(), []
            activity = activity.T if request.transpose else activity
            times = _times(series[name], len(activity), " If it is transposed, add --transpose.")
        else:
            activity, times = _spike_counts(file.units["spike_times"][:], request.bin_seconds)
            notes = [f"Spikes are counted in bins of {request.bin_seconds:g} s."]

        columns = {}
        for asked, option in request.columns.items():
            name, index = find_column(option, asked, [*sorted(series), *intervals])
            if name in series:
                check_size(name, series[name].data.shape)
                values = np.asarray(series[name].data)
                values = series[name].get_data_in_units() if values.dtype.kind in "fiu" else values
                rows = _nearest(_times(series[name], len(values)), times)
            else:
                table, column = intervals[name]
                values = np.asarray(table.id[:] if column == "id" else table[column][:])
                rows = _containing(table["start_time"][:], table["stop_time"][:], times)
            values = one_column(option, asked, values, index)
            columns[asked] = np.append(values, np.nan if values.dtype.kind in "fiub" else None)[rows]  # type: ignore[arg-type]
    return Contents(activity, columns, np.r_[False, np.diff(times) > PAUSE * _interval(times)], notes)


def _dotted(part: Any) -> str:
    return part.name if part.parent.parent is None else f"{_dotted(part.parent)}.{part.name}"


def _times(series: Any, samples: int, fix: str = "") -> Column:
    if series.timestamps is None:
        return series.starting_time + np.arange(samples) / series.rate
    times = np.asarray(series.timestamps, float)
    if len(times) != samples:
        raise InputError(f"{series.name!r} has {samples:,} samples but {len(times):,} time stamps.{fix}")
    if not (np.diff(times) >= 0).all():
        raise InputError(f"the time stamps of {series.name!r} do not increase. Sort them, and remove NaNs.")
    return times


def _interval(times: Column) -> float:
    return float(np.median(np.diff(times))) if len(times) > 1 else 0.0


def _spike_counts(trains: list[Column], seconds: float) -> tuple[Column, Column]:
    """[bins, units], and the middle of each bin."""
    every = np.concatenate(trains)
    first = np.floor(every.min() / seconds)
    bins = int(np.floor(every.max() / seconds) - first) + 1
    check_activity_shape("units", (bins, len(trains)))
    counts = np.empty((bins, len(trains)), np.float32)
    for unit, train in enumerate(trains):
        counts[:, unit] = np.bincount((np.floor(train / seconds) - first).astype(int), minlength=bins)
    return counts, (first + 0.5 + np.arange(bins)) * seconds


def _nearest(own: Column, times: Column) -> Column:
    """The nearest sample to each time, or -1 if none is near. Interpolating would blur angles and labels."""
    rows = np.searchsorted((own[1:] + own[:-1]) / 2, times)
    return np.where(abs(own[rows] - times) <= PAUSE / 2 * _interval(own), rows, -1)


def _containing(starts: Column, stops: Column, times: Column) -> Column:
    """The interval that each time lies in, or -1."""
    rows = np.full(len(times), -1)
    for row, (first, last) in enumerate(np.searchsorted(times, np.column_stack([starts, stops]))):
        rows[first:last] = row
    return rows
