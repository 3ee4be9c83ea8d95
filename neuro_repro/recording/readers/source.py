"""What every format offers: populations of units, and series of anything else."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import numpy.typing as npt
import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.recording.readers.request import Column, Request

Flags = npt.NDArray[np.bool_]
# How sorters and segmenters mark units. NWB leaves the names of such columns to them.
ACCEPTING, REJECTING = {"iscell", "is_cell", "accepted"}, {"rejected", "is_noise"}
GRADING = {"quality", "unit_quality", "cluster_quality", "kslabel", "label", "group", "cluster_group"}
BAD_GRADES = ["noise", "rejected", "artifact", "artefact", "bad"]


@dataclass(frozen=True)
class Traces:
    name: str
    values: Column  # [time, units] or [trials, time, units]
    times: Column | None = None
    rejected: Flags | None = None


@dataclass(frozen=True)
class Spikes:
    name: str
    trains: list[Column]  # each unit's times in seconds
    observed: list[Column] | None = None  # each unit's [intervals, start and stop]
    rejected: Flags | None = None


@dataclass(frozen=True)
class Series:
    """A variable as the file holds it."""

    values: Column
    index: int | None = None  # the column that is asked for
    times: Column | None = None
    stops: Column | None = None  # Each value then holds from its time to its stop.
    continuity: Literal["", "continuous", "step", "instantaneous"] = ""  # as NWB defines it
    unit: str = ""
    kind: Literal["", "angle", "label"] = ""


@dataclass
class Source:
    """An open file."""

    notes: list[str] = field(default_factory=list, kw_only=True)  # how it was understood
    prefix: str = field(default="", kw_only=True)  # of its errors, if it is not the command's main file

    def populations(self, request: Request) -> list[Traces | Spikes]:
        raise NotImplementedError

    def series(self, option: str, name: str) -> Series:
        """Raises `UnknownName` if it holds no such thing."""
        raise NotImplementedError

    def invalid_times(self) -> Column:
        return np.empty((0, 2))


def rejected_units(units: int, names: Collection[str], read: Callable[[str], Any]) -> Flags:
    """From those of `names` that mark units and have a value for each."""
    rejected, marks = np.zeros(units, bool), {name.lower(): name for name in names}
    if "rejected" in marks:  # Where nothing was curated, nothing is accepted either.
        marks.pop("accepted", None)
    for mark in sorted(marks.keys() & (ACCEPTING | REJECTING | GRADING)):
        values = plain(read(marks[mark]))
        values = values.ravel() if values.size == units else values
        if values.shape[:1] != (units,):
            continue
        values = values.reshape(units, -1)[:, 0]  # Suite2p's second column is a probability.
        if mark in GRADING:
            rejected |= np.isin(np.char.lower(np.char.strip(values.astype(str))), BAD_GRADES)
        else:
            rejected |= values.astype(float) == (mark in REJECTING)
    return rejected


def plain(values: Any) -> Column:
    """Bytes become text, and cells that hold at most one value become that value or None."""
    if isinstance(values, list):
        values = np.fromiter(values, object, len(values))
    values = np.asarray(values)
    if values.dtype.kind not in "OS" or any(np.size(cell) > 1 for cell in values.flat):
        return values
    cells = (np.asarray(cell).item() if np.size(cell) else None for cell in values.flat)
    texts = (cell.decode() if isinstance(cell, bytes) else cell for cell in cells)
    return np.fromiter(texts, object, values.size).reshape(values.shape)


def one_column(option: str, name: str, values: Column, index: int | None) -> Column:
    """`values` has time on its first axis."""
    if values.ndim == 1 and not index:
        return values
    if values.ndim == 2 and (values.shape[1] == 1 if index is None else index < values.shape[1]):
        return values[:, index or 0]
    stem = name if index is None else name.rpartition(".")[0]
    fix = f" Choose one from {stem}.0 to {stem}.{values.shape[1] - 1}." if values.ndim == 2 else ""
    raise InputError(f"{option}: {stem!r} has shape {values.shape}, but one column is needed.{fix}")


def vector(option: str, name: str, series: Series, samples: int | None = None) -> Column:
    """MATLAB keeps vectors as rows or as columns, so time is the axis of `samples`, or the longer one."""
    values = series.values
    if values.ndim == 2 and series.times is None and samples != len(values) < values.shape[1]:
        values = values.T
    values = one_column(option, name, values, series.index)
    if values.dtype == object and any(isinstance(cell, np.ndarray | list) for cell in values):
        raise InputError(f"{option}: each entry of {name!r} must be one value, but some hold several.")
    return values


def is_numeric(values: Column) -> bool:
    kinds = ("floating", "integer", "mixed-integer-float", "boolean", "empty")
    return values.dtype.kind in "fiub" or pd.api.types.infer_dtype(values.ravel()) in kinds


def numbers(option: str, name: str, values: Column) -> Column:
    if not is_numeric(values):
        raise InputError(f"{option}: {name!r} must hold numbers, but starts with {values.flat[0]!r}.")
    return np.where(pd.isna(values), np.nan, values).astype(float)


def taken(values: Column, rows: Column) -> Column:
    """Row -1 is missing. Whole numbers stay exact, since they may name trials."""
    if (rows >= 0).all():
        return values[rows]
    if values.dtype.kind == "f":
        return np.append(values, np.nan)[rows]
    return np.append(values.astype(object), np.array([None]))[rows]
