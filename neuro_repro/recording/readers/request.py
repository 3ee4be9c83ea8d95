"""What a user asks to be read from a file, and the checks that every format needs."""

from collections.abc import Collection
from dataclasses import dataclass, field
from difflib import get_close_matches
from math import prod
from typing import Any

import numpy as np
import numpy.typing as npt

from neuro_repro.errors import InputError

Column = npt.NDArray[Any]
MOST_SAMPLES, MOST_UNITS, MOST_VALUES = 1_000_000, 5_000, 200_000_000
NAMES_SHOWN = 60


@dataclass(frozen=True)
class Request:
    activity: str
    trials: str | None = None
    variables: tuple[str, ...] = ()
    transpose: bool = False
    bin_seconds: float = 0.1

    def __post_init__(self) -> None:
        if not 1e-4 <= self.bin_seconds <= 1000:
            raise InputError(f"--bin-seconds {self.bin_seconds}: give a number from 0.0001 to 1000.")

    @property
    def columns(self) -> dict[str, str]:
        """The names of all that has one value for each sample, each with the option that asked for it."""
        return dict.fromkeys(self.variables, "--variables") | (
            {self.trials: "--trials"} if self.trials else {}
        )


@dataclass(frozen=True)
class Contents:
    activity: Column  # [time, units]
    columns: dict[str, Column]  # each [time], of numbers or text
    gaps: npt.NDArray[np.bool_] | None = None  # the samples that follow a pause in the recording
    notes: list[str] = field(default_factory=list)


def unknown_name(option: str, name: str, names: Collection[str]) -> InputError:
    by_ending = {known.rpartition(".")[2].lower(): known for known in names}
    close = get_close_matches(name.rpartition(".")[2].lower(), by_ending, 1)
    guess = f" Did you mean {by_ending[close[0]]!r}?" if close else ""
    shown = [repr(known) for known in names]
    if len(shown) > NAMES_SHOWN:  # A table's variables may come before its units or after them.
        shown[NAMES_SHOWN // 2 : -NAMES_SHOWN // 2] = [f"{len(shown) - NAMES_SHOWN} more"]
    return InputError(
        f"{option}: nothing is named {name!r}.{guess} The file holds: {', '.join(shown) or 'nothing'}."
    )


def find(option: str, name: str, names: Collection[str]) -> str:
    """The full dotted name, of which the user may give any ending that is unambiguous."""
    matches = [name] if name in names else [known for known in names if known.endswith(f".{name}")]
    if len(matches) > 1:
        raise InputError(
            f"{option}: {name!r} could be {' or '.join(map(repr, matches))}. Give the whole name."
        )
    if not matches:
        raise unknown_name(option, name, names)
    return matches[0]


def find_column(option: str, name: str, names: Collection[str]) -> tuple[str, int | None]:
    """As `find`, but `position.1` may also mean the second column of `position`."""
    stem, _, ending = name.rpartition(".")
    if stem and ending.isdecimal() and name not in names:
        return find(option, stem, names), int(ending)
    return find(option, name, names), None


def one_column(option: str, name: str, values: Column, index: int | None) -> Column:
    """`values` has time on its first axis."""
    if values.ndim == 1 and not index:
        return values
    if values.ndim == 2 and (values.shape[1] == 1 if index is None else index < values.shape[1]):
        return values[:, index or 0]
    stem = name if index is None else name.rpartition(".")[0]
    fix = f" Choose one from {stem}.0 to {stem}.{values.shape[1] - 1}." if values.ndim == 2 else ""
    raise InputError(f"{option}: {stem!r} has shape {values.shape}, but one column is needed.{fix}")


def check_size(name: str, shape: tuple[int, ...]) -> None:
    """Called on a shape before the values are read."""
    if prod(shape) > MOST_VALUES:
        raise InputError(
            f"{name!r} has shape {shape}, and the limit is {MOST_VALUES:,} values. "
            "Use longer time bins, or a part of the recording."
        )


def check_activity_shape(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or 0 in shape:
        raise InputError(
            f"--activity: {name!r} has shape {shape}, but must be a matrix of time x units. "
            "If it has an axis of trials, join them end to end and name each sample's trial in --trials."
        )
    check_size(name, shape)
    if shape[0] > MOST_SAMPLES or shape[1] > MOST_UNITS:
        raise InputError(
            f"--activity: {name!r} has {shape[0]:,} samples of {shape[1]:,} units, and the limits are "
            f"{MOST_SAMPLES:,} and {MOST_UNITS:,}. Use a part of it, or --transpose if its rows are units."
        )


def listed(text: str) -> tuple[str, ...]:
    """The names in `a, b`."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))
