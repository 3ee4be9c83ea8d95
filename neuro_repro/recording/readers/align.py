"""Gives each sample of the activity its value of a variable, however the file holds that."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.recording.readers import clocks
from neuro_repro.recording.readers.activity import Activity
from neuro_repro.recording.readers.request import Column, Request
from neuro_repro.recording.readers.source import Flags, Series, is_numeric, numbers, taken, vector

LEAST_OVERLAP = 0.02  # Clocks in seconds and in milliseconds, frames or minutes share less.


@dataclass
class Aligner:
    activity: Activity
    request: Request
    clock: Column | None  # of the variables
    notes: list[str]
    excluded: dict[str, Flags] = field(default_factory=dict)  # the samples, by the reason
    # For one value a trial: each sample's row or -1, and the number of rows.
    trial_rows: tuple[Column, int] | None = None

    def __post_init__(self) -> None:
        if self.activity.by_trial:
            trials, steps = self.activity.by_trial
            self.trial_rows = np.arange(trials).repeat(steps), trials

    def trials(self, name: str, series: Series) -> Column:
        if series.stops is not None:
            self.trial_rows = self._interval_rows(name, series, "any trial"), len(series.values)
            return taken(vector("--trials", name, series), self.trial_rows[0])
        trial = self.values("--trials", name, series)
        rows, names = pd.factorize(trial)
        order = pd.to_numeric(pd.Series(names), errors="coerce")
        # Were they numbered out of order, a list might follow either their numbers or their times.
        if self.trial_rows is None and not (order.diff() < 0).any():
            self.trial_rows = rows, len(names)
        return trial

    def values(self, option: str, name: str, series: Series) -> Column:
        samples = len(self.activity.values)
        if series.times is None:
            values = self._flat(option, name, series)
            if self.clock is not None and len(values) == len(self.clock):
                return self._at_times(option, name, replace(series, values=values, times=self.clock))
            if len(values) == samples and not self.activity.bin_seconds:
                return values
            if self.trial_rows and len(values) == self.trial_rows[1]:
                self.notes.append(f"{name} has one value for each trial.")
                return taken(values, self.trial_rows[0])
            raise InputError(
                f"{option}: {name!r} has {len(values):,} values, but {self._misfit(len(values))}"
            )
        if series.stops is not None:
            return taken(
                vector(option, name, series), self._interval_rows(name, series, f"any interval of {name}")
            )
        return self._at_times(option, name, replace(series, values=vector(option, name, series)))

    def _flat(self, option: str, name: str, series: Series) -> Column:
        samples, by_trial = len(self.activity.values), self.activity.by_trial
        if not by_trial:
            return vector(option, name, series, samples)
        values = series.values.T if self.request.transpose else series.values
        values = values.T if values.shape != by_trial == values.shape[::-1] else values
        if values.shape[:2] == by_trial:
            return vector(option, name, replace(series, values=values.reshape(samples, -1)), samples)
        if series.index is None and values.squeeze().ndim > 1:
            raise InputError(
                f"{option}: {name!r} has shape {series.values.shape}, but the activity has {by_trial[0]:,} "
                f"trials of {by_trial[1]:,} samples. Its axes must be trials x time x units, or the reverse "
                "with --transpose."
            )
        values = vector(option, name, series, by_trial[0])
        if len(values) == by_trial[0] == by_trial[1]:
            raise InputError(f"{option}: {name!r} could run over trials or time. Save it as trials x time.")
        return np.tile(values, by_trial[0]) if len(values) == by_trial[1] else values

    def _misfit(self, length: int) -> str:
        samples, units = self.activity.values.shape
        if self.clock is not None:
            return f"--times has {len(self.clock):,}. It needs one for each time stamp, or for each trial."
        if self.activity.bin_seconds:
            return "no clock to align them with the spikes. Name their time stamps in --times."
        fix = "Give one for each sample or each trial in order, or name their time stamps in --times."
        if length == units:
            fix = (
                f"The activity looks transposed: {'remove' if self.request.transpose else 'add'} --transpose."
            )
        return f"{self.request.activity!r} has {samples:,} samples of {units:,} units. {fix}"

    def _times(self, name: str) -> Column:
        if self.activity.times is None:
            raise InputError(
                f"{name!r} has its own clock, but the {len(self.activity.values):,} samples of the activity "
                "have none. Give their --rate, or name their time stamps in --activity-times."
            )
        return self.activity.times

    def _interval_rows(self, name: str, series: Series, what: str) -> Column:
        starts, stops = np.asarray(series.times), np.asarray(series.stops)
        whole = np.isfinite(starts) & np.isfinite(stops) & (stops > starts)
        overlaps = (np.sort(starts[whole])[1:] < np.sort(stops[whole])[:-1] - clocks.TICK).sum()
        kind = "Trials" if "trial" in f"{name} {what}" else f"Intervals of {name}"
        counts = {
            "dropped for lacking a start or a later stop": (~whole).sum(),
            "cut short by the next": overlaps,
        }
        self.notes += [f"{kind} {how}: {count:,}." for how, count in counts.items() if count]
        rows = clocks.containing(starts, stops, self._times(name))
        self.excluded[f"lying outside {what}"] = rows < 0
        return rows

    def _at_times(self, option: str, name: str, series: Series) -> Column:
        own, times, values = np.asarray(series.times), self._times(name), series.values
        if untimed := np.isnan(own).sum():
            self.notes.append(f"Values of {name} dropped for having no time stamp: {untimed:,}.")
        if series.continuity == "instantaneous":
            self.notes.append(f"{name} is the number of its events in each sample.")
            events = own[np.isfinite(own) & (values != 0)]
            rows = clocks.rows_at(times, events, clocks.PAUSE / 2 * clocks.usual_interval(times))
            return np.bincount(rows[rows >= 0], minlength=len(times))
        if series.continuity == "step":
            rows = clocks.rows_at(own, times, mode="before")
            self.excluded[f"coming before the first value of {name}"] = rows < 0
            return taken(values, rows)
        if own is self.clock:
            _check_overlap(name, own, times)
        rows = clocks.nearest(own, times)
        self.excluded[f"lying far from any time stamp of {name}"] = rows < 0
        found = taken(values, rows)
        # Interpolating would blur names, an angle where it wraps, and maybe a series that does not ask.
        is_number = option == "--variables" and not series.kind and is_numeric(values)
        is_number &= name not in (*self.request.angle_units, *self.request.labels)
        if series.continuity == "continuous" and is_number and (rows >= 0).any():
            found = numbers("--variables", name, found)
            found[rows >= 0] = clocks.interpolated(own, values.astype(float), times[rows >= 0])
        return found


def _check_overlap(name: str, own: Column, times: Column) -> None:
    (start, stop), (first, last) = ((np.nanmin(each), np.nanmax(each)) for each in (own, times))
    if min(stop, last) - max(start, first) < LEAST_OVERLAP * max(stop - start, last - first):
        raise InputError(
            f"--times: {name!r} runs from {start:g} to {stop:g}, and the activity from {first:g} to "
            f"{last:g}. Put both in seconds from the same start."
        )
