"""Choosing the samples to analyse: those that are complete, and those that are held out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
import scipy

from neuro_repro.errors import InputError
from neuro_repro.measures.statistics import Floats
from neuro_repro.streams import stream

Flags = npt.NDArray[np.bool_]
Integers = npt.NDArray[np.intp]
HELD_OUT_SHARE = 0.25
LEAST_SAMPLES = 20


@dataclass(frozen=True)
class Samples:
    """The complete samples of a recording."""

    rows: Integers  # where each lay in the recording
    units: Flags  # which of the recording's units have any value
    activity: Floats
    trial: Integers  # numbered in order of appearance
    stretch: Integers  # shared by samples that follow one another without a break
    variables: dict[str, Floats]
    angles: Collection[str] = ()  # the variables that are in radians
    labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # Such a variable holds their places.

    def code(self, name: str) -> Floats:
        """[samples, columns]: a number itself, an angle's cosine and sine, or a flag for each label."""
        values = self.variables[name]
        if name in self.angles:
            return np.c_[np.cos(values), np.sin(values)]
        if len(self.labels.get(name, ())) > 2:  # Of two, either flag says it all.
            return (values[:, None] == np.unique(values)).astype(float)
        return values[:, None]

    def smoothed(self, bins: float, *, root: bool) -> "Samples":
        """By a Gaussian with this standard deviation, within each stretch, and so within each trial.

        The square root first makes the noise of spike counts alike at all rates.
        """
        activity = np.sqrt(self.activity) if root else self.activity.copy()
        blur = partial(scipy.ndimage.gaussian_filter1d, sigma=max(bins, 0.1), axis=0, mode="constant")
        for stretch in np.split(activity, np.flatnonzero(np.diff(self.stretch)) + 1):
            if len(stretch) > 1:  # Near an end, the weights that remain are scaled to add up to 1.
                stretch[:] = blur(stretch) / blur(np.ones((len(stretch), 1)))
        return replace(self, activity=activity)


def complete_samples(
    activity: Floats, trials: npt.ArrayLike, variables: Mapping[str, npt.ArrayLike], gaps: Flags | None = None
) -> Samples:
    """Drops units without any value, then samples that lack one. `gaps` marks samples that follow a pause."""
    values = {name: np.asarray(variable, float) for name, variable in variables.items()}
    trial = pd.factorize(np.asarray(trials))[0]
    for name, column in [("the trials", trial), *values.items()]:
        if column.shape != (len(activity),):
            raise InputError(
                f"The activity has {len(activity)} samples, but {name} has shape {column.shape}."
            )
    finite = np.isfinite(activity)
    units = np.asarray(finite.any(0))
    present = [("the activity", finite[:, units].all(1) & units.any()), ("the trial", trial >= 0)]
    present += [(name, np.isfinite(column)) for name, column in values.items()]
    rows = np.flatnonzero(np.all([flags for _, flags in present], axis=0))
    if len(rows) < LEAST_SAMPLES:
        lacking = [
            f" {(~flags).sum():,} lack a value of {name}." for name, flags in present if not flags.all()
        ]
        raise InputError(
            f"{len(rows)} of {len(activity):,} samples are complete, and at least {LEAST_SAMPLES} are needed."
            + "".join(lacking)
        )
    breaks = (np.diff(rows) > 1) | (np.diff(trial[rows]) != 0) | (gaps is not None and gaps[rows[1:]])
    return Samples(
        rows,
        units,
        activity if finite.all() and len(rows) == len(activity) else activity[np.ix_(rows, units)],
        pd.factorize(trial[rows])[0],
        np.r_[0, breaks.cumsum()],
        {name: column[rows] for name, column in values.items()},
    )


def held_out_trials(trial: npt.NDArray[Any], seed: int) -> Flags:
    """Marks the samples of a random quarter of the trials. Neighbouring samples are too alike to split."""
    names = np.unique(trial)
    if len(names) < 2:
        raise InputError("All samples lie in one trial, so none can be held out. Divide them into several.")
    count = max(1, round(HELD_OUT_SHARE * len(names)))
    return np.isin(trial, stream(seed, "manifold/split").choice(names, count, replace=False))
