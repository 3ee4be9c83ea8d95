"""From a file's populations to one matrix of time x units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from neuro_repro.errors import InputError
from neuro_repro.recording.readers import clocks
from neuro_repro.recording.readers.request import Column, Request, check_activity_shape
from neuro_repro.recording.readers.source import Flags, Spikes, Traces

QUIET_INTERVALS = 10  # Poisson spikes pause for this many mean intervals once in 22,000 times.


@dataclass(frozen=True)
class Activity:
    values: Column  # [time, units]
    times: Column | None = None
    bin_seconds: float = 0  # if spike times were counted
    by_trial: tuple[int, ...] = ()  # trials and time, if the file has an axis of trials


def joined(
    parts: Sequence[Traces | Spikes], request: Request, variable_times: Sequence[Column], notes: list[str]
) -> Activity:
    """Planes or probes side by side, without their rejected units."""
    traces, spikes = [p for p in parts if isinstance(p, Traces)], [p for p in parts if isinstance(p, Spikes)]
    if traces and spikes:
        raise InputError(
            f"--activity: {spikes[0].name!r} holds spike times, but {traces[0].name!r} does not."
        )
    if len(parts) > 1:
        notes.append(f"The activity joins {', '.join(part.name for part in parts)}.")
    sizes = [part.values.shape[-1] for part in traces] + [len(part.trains) for part in spikes]
    kept = [
        np.ones(n, bool) if p.rejected is None else ~p.rejected for p, n in zip(parts, sizes, strict=True)
    ]
    if not (units := sum(flags.sum() for flags in kept)):
        raise InputError(f"--activity: {request.activity!r} has no unit that is not marked as rejected.")
    if units < sum(sizes):
        notes.append(
            f"Units left out because the file marks them as rejected or noise: {sum(sizes) - units:,}."
        )
    if spikes:
        return _counted(spikes, np.concatenate(kept), request, variable_times, notes)
    return _side_by_side(traces, kept, request, notes)


def _side_by_side(parts: list[Traces], kept: list[Flags], request: Request, notes: list[str]) -> Activity:
    first, blocks = parts[0], []
    check_activity_shape(request.activity, (*first.values.shape[:-1], sum(int(k.sum()) for k in kept)))
    for part, flags in zip(parts, kept, strict=True):
        if part.values.dtype.kind not in "fiub":
            raise InputError(f"--activity: {part.name!r} must hold real numbers, not {part.values.dtype}.")
        with np.errstate(over="ignore"):  # What overflows is counted as missing.
            block = np.asarray(part.values if flags.all() else part.values[..., flags], np.float32)
        if part is not first and part.times is not None and first.times is not None:
            rows = clocks.nearest(part.times, first.times)
            block = np.where(rows[:, None] < 0, np.float32("nan"), block[rows])
        blocks.append(block)
    shapes = sorted({block.shape[:-1] for block in blocks})
    if len(shapes) == 2 and shapes[1] == (shapes[0][0] + 1,):  # A scan may stop between planes.
        missing = {"constant_values": np.nan}
        blocks = [np.pad(b, ((0, len(blocks[0]) + 1), (0, 0)), **missing)[: shapes[1][0]] for b in blocks]  # type: ignore[call-overload]
        notes.append("Some parts lack the last sample.")
    elif len(shapes) > 1:
        lengths = ", ".join(f"{part.name!r} {part.values.shape}" for part in parts[:9])
        raise InputError(f"--activity: parts that are joined need the same samples, but they are {lengths}.")
    values = np.concatenate(blocks, -1) if len(blocks) > 1 else blocks[0]
    found = Activity(np.ascontiguousarray(values.reshape(-1, values.shape[-1])), first.times)
    return replace(found, by_trial=values.shape[:2]) if values.ndim == 3 else found


def _counted(
    parts: list[Spikes], kept: Flags, request: Request, variable_times: Sequence[Column], notes: list[str]
) -> Activity:
    seconds, trains, observed, untimed = request.bin_seconds, [], [], 0
    for part in parts:
        finite = [train[np.isfinite(train)] for train in part.trains]
        untimed += sum(map(len, part.trains)) - sum(map(len, finite))
        trains += finite
        observed += part.observed or [_recorded(part.name, finite, seconds, variable_times)] * len(finite)
    if untimed:
        notes.append(f"Spikes dropped for having no time: {untimed:,}.")
    # A sample needs every unit, so one that was seldom observed would cost most of the others' time.
    lengths = np.array([np.nansum(spans[:, 1] - spans[:, 0]) for spans in observed])
    brief = kept & ((lengths < np.median(lengths[kept]) / 2) | (lengths == 0))
    if brief.any():
        notes.append(f"Units left out for being observed under half as long as most: {brief.sum():,}.")
    units = np.flatnonzero(kept & ~brief)
    if not len(units):
        raise InputError(f"--activity: no unit of {request.activity!r} was ever observed.")
    spans = clocks.shared_time([observed[unit] for unit in units])
    counts, times = clocks.count_spikes(request.activity, [trains[unit] for unit in units], spans, seconds)
    notes.append(f"Spikes are counted in bins of {seconds:g} s.")
    every = np.concatenate([observed[unit] for unit in units])
    if (unobserved := np.nanmax(every) - np.nanmin(every) - len(times) * seconds) > seconds:
        notes.append(f"Time left out because not every unit was observed: {unobserved:,.6g} s.")
    return Activity(counts, times, seconds)


def _recorded(name: str, trains: list[Column], seconds: float, variable_times: Sequence[Column]) -> Column:
    """Where a file does not say: from the first spike to the last, since a probe may be switched on late.

    The variables' clock extends that only by as long as the units might well have been silent.
    """
    if not (fired := [train for train in trains if len(train)]):
        raise InputError(f"--activity: {name!r} holds no spike.")
    first, last = min(train.min() for train in fired), max(train.max() for train in fired)
    quiet = QUIET_INTERVALS * (last - first) / sum(map(len, fired))
    starts, stops = np.array([(np.nanmin(t), np.nanmax(t)) for t in variable_times]).reshape(-1, 2).T
    first = np.floor(starts[starts >= first - quiet].min(initial=first) / seconds + 1e-9)
    last = np.floor((stops[stops <= last + quiet] - clocks.TICK).max(initial=last) / seconds + 1e-9)
    return np.array([[first, last + 1]]) * seconds
