"""Two recordings can be compared only if each variable means the same in both."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.measures.samples import Samples
from neuro_repro.measures.statistics import Floats

LEAST_SHARED = 0.55  # A range that is counted from its middle on one side shares half.
OUTLYING = 0.005  # the share of samples at each end that a tracker's faults may hold
FEW_CODES, RARE = 12, 0.05


def matched(sides: list[Samples]) -> list[Samples]:
    """With the same numbers for the same labels and codes. The first two are checked; others are controls."""
    variables, labels = [dict(side.variables) for side in sides], [dict(side.labels) for side in sides]
    for names in zip(*(side.variables for side in sides), strict=True):
        pairs = list(zip(sides, names, strict=True))
        if len({name in side.angles for side, name in pairs}) > 1:
            raise InputError(f"{names[0]} is an angle in only one recording. Name it in --angles.")
        if any(name in side.labels for side, name in pairs):
            every = _all_labels(names[0], [_codes(side, name) for side, name in pairs])
            for index, (side, name) in enumerate(pairs):
                values = side.variables[name]
                places = np.searchsorted(every, _codes(side, name))[np.unique(values, return_inverse=True)[1]]
                variables[index][name], labels[index][name] = places.astype(float), every
            continue
        for own, name in zip(variables, names, strict=True):
            places, codes = pd.factorize(own[name])
            if len(codes) <= FEW_CODES and (codes % 1).any():  # Files differ in their precision.
                own[name] = np.array([float(f"{code:.6g}") for code in codes])[places]
        _check_numbers(names[0], variables[0][names[0]], variables[1][names[1]])
    return [replace(s, variables=v, labels=n) for s, v, n in zip(sides, variables, labels, strict=True)]


def _codes(side: Samples, name: str) -> list[str]:
    """Those that occur, in the order of their numbers."""
    values = np.unique(side.variables[name])
    return [side.labels[name][int(value)] if name in side.labels else f"{value:.15g}" for value in values]


def _all_labels(name: str, codes: list[list[str]]) -> tuple[str, ...]:
    one, other = map(set, codes[:2])
    if not (one <= other or other <= one) or len(one & other) < 2:
        raise _other_codes(name, codes[0], codes[1])
    return tuple(sorted({code for own in codes for code in own}))


def _other_codes(name: str, *codes: Iterable[str]) -> InputError:
    one, other = (", ".join(own[:FEW_CODES]) + ", ..." * (len(own) > FEW_CODES) for own in map(list, codes))
    return InputError(
        f"{name} is coded as {one} in the first recording, and as {other} in the second. "
        "Save both with the same codes, of which at least two must occur in each."
    )


def _check_numbers(name: str, one: Floats, other: Floats) -> None:
    ranges = np.array(
        [np.quantile(values, [OUTLYING, 1 - OUTLYING], method="nearest") for values in (one, other)]
    )
    shared = ranges[:, 1].min() - ranges[:, 0].max()
    is_apart = shared <= 0 or shared < LEAST_SHARED * np.ptp(ranges, axis=1).max()
    codes = [np.unique(values) for values in (one, other)]
    if max(map(len, codes)) <= FEW_CODES and (
        is_apart or min(1 - np.isin(one, codes[1]).mean(), 1 - np.isin(other, codes[0]).mean()) > RARE
    ):
        raise _other_codes(name, *([f"{code:g}" for code in own] for own in codes))
    if is_apart:
        raise InputError(
            f"{name} runs from {one.min():g} to {one.max():g} in the first recording, and from "
            f"{other.min():g} to {other.max():g} in the second. They must share {LEAST_SHARED:.0%} of each "
            "range: save both in the same units from the same zero, or blank the values that one lacks."
        )
