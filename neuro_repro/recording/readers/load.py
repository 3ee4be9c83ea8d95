"""From any supported file to a `Recording`."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt
import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.recording.format import Recording
from neuro_repro.recording.readers.arrays import read_mat, read_npz
from neuro_repro.recording.readers.nwb import read_nwb
from neuro_repro.recording.readers.request import Column, Contents, Request
from neuro_repro.recording.readers.table import read_table

READERS: dict[str, Callable[[Path, Request], Contents]] = {
    ".npz": read_npz,
    ".mat": read_mat,
    ".nwb": read_nwb,
    **dict.fromkeys([".csv", ".tsv", ".txt"], read_table),
}
READ_IN_PART = (".npz", ".nwb")
MOST_BYTES = 2_000_000_000  # of a file that must be read whole
BLOCKS = 20


@dataclass(frozen=True)
class Loaded:
    recording: Recording
    gaps: npt.NDArray[np.bool_] | None
    notes: list[str]  # how the file was understood


def load_recording(path: Path, request: Request) -> Loaded:
    contents = _read(path, request)
    activity, notes = contents.activity, list(contents.notes)
    if activity.dtype.kind not in "fiub":
        raise InputError(f"--activity: {request.activity!r} must hold real numbers, not {activity.dtype}.")
    samples, units = activity.shape
    if samples < units:
        notes.append(
            f"There are more units ({units:,}) than samples ({samples:,}). Is the activity transposed?"
        )
    if request.trials:
        trial = contents.columns[request.trials]
    else:
        trial = np.arange(samples) * BLOCKS // samples
        notes.append(f"Without --trials, {BLOCKS} equal blocks of time stand in for trials.")
    variables = {name: _numbers(name, contents.columns[name], notes) for name in request.variables}
    with np.errstate(over="ignore"):  # What overflows is counted as missing.
        recording = Recording(np.ascontiguousarray(activity, np.float32), trial, variables)
    return Loaded(recording, contents.gaps, notes)


def _read(path: Path, request: Request) -> Contents:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError("there is no such file.")
    if suffix not in READERS:
        raise InputError(f"the name must end in one of {', '.join(READERS)}. Save the data in such a format.")
    if suffix not in READ_IN_PART and path.stat().st_size > MOST_BYTES:
        raise InputError(
            f"the limit for this format is {MOST_BYTES / 1e9:g} GB. Save what is needed as .npz."
        )
    if request.transpose and READERS[suffix] is read_table:
        raise InputError("--transpose does not apply to a table, which needs a row for each sample.")
    try:
        with warnings.catch_warnings(action="ignore"):  # They speak of parts of the file that go unused.
            return READERS[suffix](path, request)
    except InputError:
        raise
    except ModuleNotFoundError:
        raise InputError(f"reading it needs an extra. In a clone: pip install '.[{suffix[1:]}]'") from None
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except Exception as error:  # Each library has its own errors for a damaged file.
        raise InputError(f"it cannot be read as {suffix} ({type(error).__name__}: {error}).") from None


def _numbers(name: str, values: Column, notes: list[str]) -> Column:
    """Two labels, such as left and right, become 0 and 1. More have no order that could be decoded."""
    if values.dtype.kind in "fiub" or pd.api.types.infer_dtype(values) in ("floating", "integer"):
        return values.astype(float)
    labels = pd.Series(values, dtype=object).map(str, na_action="ignore")
    kinds = sorted(labels.dropna().unique())
    if len(kinds) != 2:
        raise InputError(
            f"--variables: {name!r} must hold numbers or two labels, but has {len(kinds):,} "
            f"labels, such as {', '.join(map(repr, kinds[:3]))}. Code them as numbers."
        )
    notes.append(f"In {name}, {kinds[0]} is 0 and {kinds[1]} is 1.")
    return labels.map({kinds[0]: 0, kinds[1]: 1}).to_numpy(float)
