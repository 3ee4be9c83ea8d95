"""A variable is a number, an angle or a label."""

from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.recording.readers.request import MOST_VALUES, Column, Request
from neuro_repro.recording.readers.source import Series, is_numeric, numbers

TURN = 2 * np.pi
SLACK = 0.01  # for angles that were rounded
MOST_LABELS = 1000


@dataclass(frozen=True)
class Variable:
    values: Column  # numbers; radians from -pi to pi; or the places of labels
    labels: tuple[str, ...] = ()
    is_angle: bool = False
    note: str = ""


def understood(name: str, values: Column, series: Series, request: Request) -> Variable:
    """`values` are those of `series` at the activity's samples."""
    if name in request.labels or series.kind == "label" or not is_numeric(values):
        if name in request.angle_units:
            raise InputError(f"--angles: {name!r} holds labels, but an angle must be a number.")
        return _labels(name, values)
    values = numbers("--variables", name, values)
    if name in request.angle_units or series.kind == "angle":
        unit = request.angle_units.get(name) or _angle_unit(name, values, series.unit.lower())
        radians = np.radians(values) if unit == "degrees" else values
        wrapped = (radians + np.pi + 1e-4) % TURN - np.pi - 1e-4  # Half a turn, however rounded, is -pi.
        return Variable(wrapped, is_angle=True, note=f"{name} is an angle, given in {unit}.")
    has_unit = series.unit.lower() not in ("", "n.a.", "n/a") and series.continuity != "instantaneous"
    return Variable(values, note=f"{name} is in {series.unit}." if has_unit else "")


def as_text(values: Column) -> Column:
    """Names, with None for those missing. The number 7.0 is named 7."""
    rows, distinct = pd.factorize(values)
    whole = (
        int(each) if isinstance(each, float | np.floating) and each % 1 == 0 else each for each in distinct
    )
    return np.array([*(str(each).strip() or None for each in whole), None], object)[rows]


def _labels(name: str, values: Column) -> Variable:
    places, labels = pd.factorize(as_text(values), sort=True)
    if len(labels) > (most := min(MOST_LABELS, MOST_VALUES // 4 // len(values))):
        raise InputError(
            f"--variables: {name!r} has {len(labels):,} labels, such as {labels[0]!r}, and for this many "
            f"samples the limit is {most:,}. If they are quantities, save them as numbers."
        )
    spellings: dict[str, str] = {}
    for label in labels:
        if (other := spellings.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)) != label:
            raise InputError(
                f"--variables: {name!r} has the labels {other!r} and {label!r}. Spell them alike if they "
                "are one, and otherwise rename one."
            )
    shown = ", ".join(f"{label} is {place}" for place, label in enumerate(labels[:12]))
    note = f"{name} has {len(labels):,} labels, which are classes: {shown}{', ...' * (len(labels) > 12)}."
    return Variable(np.where(places < 0, np.nan, places), tuple(labels), note=note)


def _angle_unit(name: str, values: Column, stated: str) -> str:
    values = values[np.isfinite(values)]
    largest = abs(values).max(initial=0)
    # Radians never jump by more than a turn, even if they count on past one.
    jumps = abs(np.diff(values)).max(initial=0) > TURN + SLACK and largest > TURN + SLACK
    if stated.startswith("deg") or (jumps and largest <= 360 + SLACK and not stated.startswith("rad")):
        return "degrees"
    if largest <= TURN + SLACK or (stated.startswith("rad") and not (jumps and 90 < largest <= 360)):
        return "radians"
    raise InputError(
        f"the angle {name!r} runs from {values.min():g} to {values.max():g}, which leaves its unit in doubt. "
        f"Write --angles {name}:degrees or --angles {name}:radians."
    )
