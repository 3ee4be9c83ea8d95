"""What a user asks to be read from a file, and the limits of every format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from math import prod
from pathlib import Path
from typing import Any

import numpy.typing as npt

from neuro_repro.errors import InputError

Column = npt.NDArray[Any]
MOST_SAMPLES, MOST_UNITS, MOST_VALUES = 1_000_000, 5_000, 200_000_000
MOST_SMOOTHING = 100
MOST_BYTES = 2_000_000_000  # of a file that must be read whole


@dataclass(frozen=True)
class Request:
    """Each field is the option of that name."""

    activity: str
    trials: str | None = None
    variables: tuple[str, ...] = ()
    transpose: bool = False
    bin_seconds: float = 0.1
    times: str | None = None
    variables_from: Path | None = None
    smooth: float | None = None
    angles: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    activity_times: str | None = None
    rate: float | None = None
    spike_units: str | None = None
    usual_trials: tuple[str, ...] = ()  # Without `trials`, the first of these that the file holds.

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "Request":
        """From all those of a command or function, in which lists of names may have commas."""
        own = {field.name: arguments[field.name] for field in fields(cls) if field.name in arguments}
        own |= {key: listed(own[key]) for key in ("variables", "angles", "labels")}
        return cls(**own)

    def __post_init__(self) -> None:
        for option, value, least, most in (
            ("--bin-seconds", self.bin_seconds, 1e-4, 1000),
            ("--smooth", self.smooth, 0, MOST_SMOOTHING),
            ("--rate", self.rate, 1e-3, 1e7),
        ):
            if value is not None and not least <= value <= most:
                raise InputError(f"{option} {value}: give a number from {least:g} to {most:g}.")
        if self.rate and self.activity_times:
            raise InputError("--rate and --activity-times both give the activity's clock. Give one.")
        for option, names in (("--angles", self.angle_units), ("--labels", self.labels)):
            known = {part.strip() for name in self.variables for part in (name, *name.split("="))}
            if unknown := [name for name in names if name not in known]:
                raise InputError(f"{option}: {unknown[0]!r} is not among --variables. Name it there too.")

    @property
    def angle_units(self) -> dict[str, str]:
        """`heading:degrees` states the unit, and `heading` leaves it empty."""
        parts = [angle.rpartition(":") for angle in self.angles]
        return dict(
            (name, unit) if name and unit in ("degrees", "radians") else (name + colon + unit, "")
            for name, colon, unit in parts
        )

    @property
    def columns(self) -> list[str]:
        """The names of all that is asked for beside the activity."""
        trials = listed(self.trials) if self.trials else self.usual_trials
        clocks = filter(None, [self.times, self.activity_times, self.spike_units])
        return [*self.variables, *trials, *clocks]


def check_size(name: str, shape: tuple[int, ...]) -> None:
    """Called on a shape before the values are read."""
    if prod(shape) > MOST_VALUES:
        raise InputError(
            f"{name!r} has shape {shape}, and the limit is {MOST_VALUES:,} values. "
            "Use longer time bins, or a part of the recording."
        )


def check_activity_shape(name: str, shape: tuple[int, ...]) -> None:
    """The last axis is the units."""
    check_size(name, shape)
    if prod(shape[:-1]) > MOST_SAMPLES or shape[-1] > MOST_UNITS:
        raise InputError(
            f"--activity: {name!r} has {prod(shape[:-1]):,} samples of {shape[-1]:,} units, and the limits "
            f"are {MOST_SAMPLES:,} and {MOST_UNITS:,}. Use a part of it, longer time bins, or --transpose "
            "if its rows are units."
        )


def check_bytes(count: int, most: int = MOST_BYTES) -> None:
    if count > most:
        raise InputError(
            f"it holds {count / 1e9:.2g} GB, and the limit for this format is {most / 1e9:g} GB. "
            "Save what is needed as .npz."
        )


def listed(names: str | Sequence[str]) -> tuple[str, ...]:
    """The names in `a, b`."""
    parts = map(str.strip, names.split(",")) if isinstance(names, str) else names
    return tuple(dict.fromkeys(filter(None, parts)))
