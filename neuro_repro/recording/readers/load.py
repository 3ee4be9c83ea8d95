"""From any supported file to a `Recording`, with an account of how it was understood."""

import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.recording.format import Recording
from neuro_repro.recording.readers import clocks
from neuro_repro.recording.readers.activity import Activity, joined
from neuro_repro.recording.readers.align import Aligner
from neuro_repro.recording.readers.matlab import open_mat
from neuro_repro.recording.readers.names import UnknownName, unknown_name
from neuro_repro.recording.readers.nwb import open_nwb
from neuro_repro.recording.readers.request import Column, Request, listed
from neuro_repro.recording.readers.source import Flags, Series, Source, is_numeric, numbers, taken, vector
from neuro_repro.recording.readers.stores import open_folder, open_hdf5, open_npy, open_npz
from neuro_repro.recording.readers.table import open_table
from neuro_repro.recording.readers.variables import Variable, as_text, understood
from neuro_repro.recording.readers.workbook import open_workbook

FORMATS: dict[str, Callable[[Path, Request], AbstractContextManager[Source]]] = {
    ".npz": open_npz,
    ".npy": open_npy,
    ".mat": open_mat,
    ".nwb": open_nwb,
    ".xlsx": open_workbook,
    **dict.fromkeys([".h5", ".hdf5"], open_hdf5),
    **dict.fromkeys([".csv", ".tsv", ".txt"], open_table),
}
BLOCKS = 20


@dataclass(frozen=True)
class Loaded:
    recording: Recording  # An excluded sample has no trial.
    variables: dict[str, Variable]
    notes: list[str]
    excluded: dict[str, Flags] = field(default_factory=dict)  # the samples, by the reason
    gaps: Flags | None = None  # the samples that follow a pause
    times: Column | None = None
    bin_seconds: float = 0  # if spike times were counted
    has_trials: bool = True

    @classmethod
    def of(cls, recording: Recording, request: Request) -> "Loaded":
        """With the variables that are asked for."""
        if unknown := [name for name in request.variables if name not in recording.variables]:
            raise unknown_name("--variables", unknown[0], recording.variables)
        asked = {name: np.asarray(recording.variables[name]) for name in request.variables}
        found = {name: understood(name, values, Series(values), request) for name, values in asked.items()}
        values = {name: variable.values for name, variable in found.items()}
        return cls(replace(recording, variables=values), found, [])


def is_ours(path: Path) -> bool:
    """A recording that we wrote needs none of the options for a lab's files."""
    if path.suffix != ".npz" or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as file:
        return {"format.npy", "activity.npy", "trial.npy"} <= set(file.namelist())


def load_recording(path: Path, request: Request) -> Loaded:
    # The libraries' warnings speak of parts of the file that go unused.
    with warnings.catch_warnings(action="ignore"), ExitStack() as stack, _explained(path):
        sources = [stack.enter_context(_opened(path, request))]
        if other := request.variables_from:
            prefix = f"--variables-from {other}: "
            with _prefixed(prefix), _explained(other):
                sources.insert(0, stack.enter_context(_opened(other, request)))
            sources[0].prefix = prefix
        return _load(sources, request)


def _opened(path: Path, request: Request) -> AbstractContextManager[Source]:
    if not path.exists():
        raise InputError("there is no such file.")
    if not (opener := open_folder if path.is_dir() else FORMATS.get(path.suffix.lower())):
        raise InputError(f"the name must end in one of {', '.join(FORMATS)}. Save the data in such a format.")
    return opener(path, request)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except ModuleNotFoundError as error:
        raise InputError(f"reading it needs {error.name}. In a clone: pip install '.[recordings]'") from None
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except Exception as error:  # Each library has its own errors for a damaged file.
        kind = path.suffix.lower() or "a folder"
        raise InputError(f"it cannot be read as {kind} ({type(error).__name__}: {error}).") from None


@contextmanager
def _prefixed(prefix: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"{prefix}{error}") from None


def _series(sources: Sequence[Source], option: str, name: str) -> Series:
    """From the first that holds it."""
    errors = []
    for source in sources:
        try:
            with _prefixed(source.prefix):
                return source.series(option, name)
        except UnknownName as error:
            errors.append(error)
    raise errors[0]


def _seconds(sources: Sequence[Source], option: str, name: str) -> Column:
    times = numbers(option, name, vector(option, name, _series(sources, option, name)))
    return np.where(np.isfinite(times), times, np.nan)


def _trial_series(sources: Sequence[Source], request: Request) -> tuple[str, Series] | None:
    if len(edges := listed(request.trials or "")) == 2:
        starts, stops = (_seconds(sources, "--trials", name) for name in edges)
        if len(starts) != len(stops):
            raise InputError(f"--trials: there are {len(starts):,} starts but {len(stops):,} stops.")
        return str(request.trials), Series(np.arange(len(starts)), None, starts, stops)
    if request.trials:
        return request.trials, _series(sources, "--trials", request.trials)
    for name in request.usual_trials:
        with suppress(UnknownName):
            return name, _series(sources, "--trials", name)
    return None


def _load(sources: list[Source], request: Request) -> Loaded:
    """The last source holds the activity, and the first the variables."""
    notes: list[str] = []
    parts = sources[-1].populations(request)
    trials = _trial_series(sources[::-1], request)
    asked = {name: _series(sources, "--variables", name) for name in request.variables}
    clock = _seconds(sources, "--times", request.times) if request.times else None
    stamps = [clock, *(series.times for series in asked.values())]
    stamps += [trials[1].times, trials[1].stops] if trials else []
    activity = joined(parts, request, [each for each in stamps if each is not None and len(each)], notes)
    activity, clock = _with_clock(activity, clock, sources[::-1], request)
    aligner, (samples, units) = Aligner(activity, request, clock, notes), activity.values.shape

    if activity.times is not None:
        aligner.excluded["having no time stamp"] = np.isnan(activity.times)
        if len(invalid := np.concatenate([source.invalid_times() for source in sources])):
            marked = clocks.touching(invalid, activity.times, activity.bin_seconds)
            aligner.excluded["lying in the file's invalid_times"] = marked
    trial = aligner.trials(*trials) if trials else aligner.trial_rows[0] if aligner.trial_rows else None
    if trials and sources[1:]:
        _match_trial_names(aligner, sources[0], trials[0], np.asarray(trial))
    variables = {
        name: understood(name, aligner.values("--variables", name, series), series, request)
        for name, series in asked.items()
    }

    kept = ~np.any([np.zeros(samples, bool), *aligner.excluded.values()], axis=0)
    if not (has_trials := trial is not None):
        trial = (kept.cumsum() - 1) * BLOCKS // max(kept.sum(), 1)
        notes.append(f"Without --trials, {BLOCKS} equal blocks of time stand in for trials.")
    if samples < units:
        notes.append(
            f"There are more units ({units:,}) than samples ({samples:,}). Is the activity transposed?"
        )
    gaps = np.arange(samples) % activity.by_trial[1] == 0 if activity.by_trial else None
    return Loaded(
        Recording(
            activity.values,
            taken(np.asarray(trial), np.where(kept, np.arange(samples), -1)),
            {name: variable.values for name, variable in variables.items()},
        ),
        variables,
        list(dict.fromkeys([*(note for source in sources for note in source.notes), *notes])),
        aligner.excluded,
        gaps if activity.times is None or activity.by_trial else clocks.pauses(activity.times),
        activity.times,
        activity.bin_seconds,
        has_trials,
    )


def _with_clock(
    activity: Activity, clock: Column | None, sources: Sequence[Source], request: Request
) -> tuple[Activity, Column | None]:
    """The activity with its time stamps, and the variables' clock if that is another."""
    samples, times = len(activity.values), activity.times
    if request.activity_times:
        times = _seconds(sources, "--activity-times", request.activity_times)
        if len(times) != samples or activity.bin_seconds:
            raise InputError(
                f"--activity-times: it needs traces, and a time for each of {samples:,} samples."
            )
        clocks.check_order(request.activity_times, times)
    elif times is None and request.rate:
        times = np.arange(samples) / request.rate
    elif times is None and clock is not None and len(clock) == samples:
        return replace(activity, times=clock), None
    if clock is not None:
        clocks.check_order(str(request.times), clock)
    return replace(activity, times=times), clock


def _match_trial_names(aligner: Aligner, source: Source, name: str, trial: Column) -> None:
    """If the variables' file names each trial once, its rows are found by name and not by order."""
    with suppress(UnknownName):
        series = source.series("--trials", name)
        if series.times is None and series.values.size == max(series.values.shape):
            own = vector("--trials", name, series)
            if is_numeric(own) or is_numeric(trial):  # Trial 7 is then the same as 007 or 7.0.
                own, trial = (pd.to_numeric(each, errors="coerce") for each in (own, trial))
            names = pd.Index(as_text(own), object)
            if names.is_unique:
                rows = names.get_indexer(pd.Index(as_text(trial), object))
                aligner.excluded["being in a trial that the variables' file lacks"] = (rows < 0) & pd.notna(
                    trial
                )
                aligner.trial_rows = rows, len(names)
