"""Neurodata Without Borders. pynwb builds only the parts that are asked for, so no other can fail."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from neuro_repro.errors import InputError
from neuro_repro.recording.readers.clocks import check_order
from neuro_repro.recording.readers.names import find_activity, find_column
from neuro_repro.recording.readers.request import Column, Request, check_activity_shape, check_size
from neuro_repro.recording.readers.source import Series, Source, Spikes, Traces, plain, rejected_units

# The schema says in words that these hold until the next stamp, or mark moments.
CONTINUITY = {
    "AbstractFeatureSeries": "step",
    "IndexSeries": "step",
    "IntervalSeries": "step",
    "BehavioralEvents": "instantaneous",
}
ANGULAR = {"rad", "radian", "radians", "deg", "degree", "degrees"}


class Nwb(Source):
    def __init__(self, io: Any) -> None:
        super().__init__()
        self._build, self._parts = io.manager.construct, dict(_groups(io.read_builder()))
        self._series = self._holding("data", "timestamps") + self._holding("data", "starting_time")
        # By name, each table and its column.
        self._columns: dict[str, tuple[str, str]] = {name: (name, "") for name in self._holding("timestamp")}
        for table in self._holding("start_time", "stop_time"):
            self._columns[table] = table, "id"
            columns = plain(self._parts[table].attributes["colnames"])
            self._columns |= {f"{table}.{column}": (table, column) for column in columns}

    def _holding(self, *members: str) -> list[str]:
        return [name for name, part in self._parts.items() if {*part.datasets, *part.links} >= {*members}]

    def populations(self, request: Request) -> list[Traces | Spikes]:
        names = find_activity(request.activity, sorted(self._series + self._holding("spike_times")))
        return [self._traces(name, request) if name in self._series else self._spikes(name) for name in names]

    def _traces(self, name: str, request: Request) -> Traces:
        series = self._build(self._parts[name])
        shape = (*series.data.shape, 1)[: max(2, series.data.ndim)]
        if len(shape) > 2 or 0 in shape:
            raise InputError(f"--activity: {name!r} has shape {shape}, but must be time x units.")
        check_activity_shape(name, shape[::-1] if request.transpose else shape)
        values = self._in_units(name, series).reshape(shape)
        values, rejected = values.T if request.transpose else values, None
        times = _times(name, series, len(values), " Does it need --transpose, or not?")
        if (rois := getattr(series, "rois", None)) is not None:
            rejected = _rejected(rois.table)[rois.data[:]]
            if len(rejected) != values.shape[1]:
                raise InputError(
                    f"--activity: {name!r} has {values.shape[1]:,} units but {len(rejected):,} ROIs. "
                    "Does it need --transpose, or not?"
                )
        return Traces(name, values, times, rejected)

    def _spikes(self, name: str) -> Spikes:
        table = self._build(self._parts[name])
        check_activity_shape(name, (1, len(table)))
        check_size(name, table["spike_times"].target.data.shape)
        observed = None
        if "obs_intervals" in table.colnames and len(table["obs_intervals"].target):
            observed = [np.reshape(spans, (-1, 2)).astype(float) for spans in table["obs_intervals"][:]]
        trains = [np.asarray(train, float) for train in table["spike_times"][:]]
        return Spikes(name, trains, observed, _rejected(table))

    def series(self, option: str, name: str) -> Series:
        name, index = find_column(option, name, sorted([*self._series, *self._columns]))
        if name in self._columns:
            table, column = self._build(self._parts[self._columns[name][0]]), self._columns[name][1]
            if not column:
                times = np.sort(table["timestamp"][:]).astype(float)
                return Series(np.ones(len(times)), times=times, continuity="instantaneous")
            starts, stops = (np.asarray(table[edge][:], float) for edge in ("start_time", "stop_time"))
            return Series(plain(table.id[:] if column == "id" else table[column][:]), index, starts, stops)

        part = self._parts[name]
        series, kind = self._build(part), part.attributes.get("neurodata_type")
        holder = part.parent.attributes.get("neurodata_type")
        check_size(name, series.data.shape)
        values, times = self._in_units(name, series), _times(name, series, len(series.data))
        if kind == "IntervalSeries":  # Its data mark each start with a key, and its end with minus that key.
            starts, opened = (values > 0).cumsum(), values.cumsum()
            values = np.where(opened > 0, starts, np.nan) if option == "--trials" else opened
            values, times = np.r_[np.nan if option == "--trials" else 0, values], np.r_[-1e9, times]
        is_angle = holder == "CompassDirection" or series.unit.lower() in ANGULAR
        return Series(
            values,
            index,
            times,
            continuity=series.continuity or CONTINUITY.get(kind) or CONTINUITY.get(holder, ""),  # type: ignore[arg-type]
            unit=series.unit,
            kind="angle" if is_angle else "label" if kind == "IndexSeries" else "",
        )

    def _in_units(self, name: str, series: Any) -> Column:
        if series.data.dtype.kind not in "fiu":
            return plain(series.data[:])
        for field, neutral in (("conversion", 1.0), ("offset", 0.0)):
            if not np.isfinite(value := getattr(series, field)) or value == 0 != neutral:
                self.notes.append(f"The {field} of {name} is {value:g}, which is taken to mean none.")
                series.fields[field] = neutral
        if (series.conversion, series.offset) == (1, 0) and "channel_conversion" not in series.fields:
            return series.data[:]
        return series.get_data_in_units()

    def invalid_times(self) -> Column:
        if "intervals.invalid_times" not in self._parts:
            return super().invalid_times()
        table = self._build(self._parts["intervals.invalid_times"])
        return np.c_[table["start_time"][:], table["stop_time"][:]].astype(float)


def _groups(builder: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Under their whole paths, since two series may share a name."""
    for name, group in builder.groups.items():
        yield prefix + name, group
        yield from _groups(group, f"{prefix}{name}.")


def _rejected(table: Any) -> Column:
    return rejected_units(len(table), table.colnames, lambda column: table[column][:])


def _times(name: str, series: Any, samples: int, fix: str = "") -> Column:
    if series.timestamps is None:
        if not 0 < series.rate < np.inf:
            raise InputError(f"{name!r} has a rate of {series.rate:g}. Give it its rate, or time stamps.")
        times = series.starting_time + np.arange(samples) / float(series.rate)
    elif len(series.timestamps) != samples:
        raise InputError(f"{name!r} has {samples:,} samples but {len(series.timestamps):,} time stamps.{fix}")
    else:
        times = np.asarray(series.timestamps, float)
    check_order(name, times)
    return np.where(np.isfinite(times), times, np.nan)


@contextmanager
def open_nwb(path: Path, request: Request) -> Iterator[Nwb]:
    from pynwb import NWBHDF5IO

    with NWBHDF5IO(path, "r") as io:
        yield Nwb(io)
