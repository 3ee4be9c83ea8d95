"""Cuts two recordings into the same conditions, which are bins of the variables that they share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from neuro_repro.errors import InputError
from neuro_repro.measures.samples import Flags, Integers, Samples
from neuro_repro.measures.statistics import Floats

LEAST_SAMPLES, LEAST_CONDITIONS, MOST_CONDITIONS = 5, 6, 400


@dataclass(frozen=True)
class Bins:
    """Of one variable."""

    centres: Floats
    low: float
    high: float
    labels: tuple[str, ...] = ()

    def of(self, values: Floats) -> Integers:
        numbers = np.searchsorted((self.centres[1:] + self.centres[:-1]) / 2, values)
        return np.where((values < self.low) | (values > self.high), -1, numbers)


@dataclass(frozen=True)
class Conditions:
    """A recording's variables are matched with these in their order, whatever their names."""

    bins: dict[str, Bins]
    cells: pd.MultiIndex  # each condition's bin of each variable

    def of(self, samples: Samples) -> Integers:
        """Each sample's condition, or -1."""
        return self.cells.get_indexer(_cells(self.bins, samples))

    def outside(self, samples: Samples) -> Flags:
        """Marks the samples beyond the range of some variable."""
        return np.any([codes < 0 for codes in _places(self.bins, samples)], axis=0)

    @property
    def table(self) -> pd.DataFrame:
        columns = {}
        for name, bins in self.bins.items():
            centres = bins.centres[self.cells.get_level_values(name)]
            columns[name] = np.array(bins.labels)[centres.astype(int)] if bins.labels else centres
        return pd.DataFrame(columns)


def _places(bins: dict[str, Bins], samples: Samples) -> list[Integers]:
    return [own.of(values) for own, values in zip(bins.values(), samples.variables.values(), strict=True)]


def _cells(bins: dict[str, Bins], samples: Samples) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays(_places(bins, samples), names=list(bins))


def shared_conditions(first: Samples, second: Samples, count: int) -> Conditions:
    """A condition needs 5 samples in each recording, or fewer if most of that recording's have fewer.

    The two must have been `matched`.
    """
    pairs = zip(first.variables.items(), second.variables.values(), strict=True)
    bins = {name: _bins(one, other, count, first.labels.get(name, ())) for (name, one), other in pairs}
    sampled = []
    for samples in (first, second):
        cells = _cells(bins, samples).to_frame(index=False)
        counts = cells[(cells >= 0).all(axis=1)].value_counts()
        sampled.append(counts.index[counts >= min(LEAST_SAMPLES, counts.median())])
    shared = sampled[0].intersection(sampled[1]).sort_values()
    if not LEAST_CONDITIONS <= len(shared) <= MOST_CONDITIONS:
        raise InputError(
            f"The recordings share {len(shared):,} conditions with enough samples, and {LEAST_CONDITIONS} to "
            f"{MOST_CONDITIONS} are needed. Change the number of bins, or the variables."
        )
    return Conditions(bins, shared)


def _bins(one: Floats, other: Floats, count: int, labels: tuple[str, ...]) -> Bins:
    """Equal bins over the range that both cover, or one for each label, or for each of a few values."""
    low, high = max(one.min(), other.min()), min(one.max(), other.max())
    values = np.unique(np.concatenate([one, other]))
    centres = values[(values >= low) & (values <= high)]
    if len(centres) > count and not labels:
        centres = low + (high - low) * (np.arange(count) + 0.5) / count
    return Bins(centres, low, high, labels)


class Responses:
    """A recording's mean response in each condition, with each unit standardised over time."""

    def __init__(self, activity: Floats, trial: Integers, condition: Integers, conditions: int) -> None:
        rows = np.flatnonzero(condition >= 0)
        # Summing each visit of a trial to a condition once makes a resample cheap.
        visits, visit, self._counts = np.unique(
            trial[rows] * conditions + condition[rows], return_inverse=True, return_counts=True
        )
        self._trial, self._condition = np.divmod(visits, conditions)
        self.trials, self._conditions = int(trial.max()) + 1, conditions
        # As when each state of a maze is shown once: leaving trials out would only lose conditions.
        self.has_repeats = (
            self.trials < len(trial)
            or np.median(np.bincount(condition[rows], minlength=conditions)) >= LEAST_SAMPLES
        )
        blocks: Sequence[Floats] = np.array_split(activity, -(-activity.shape[1] // 16), axis=1)
        deviation = np.concatenate([block.std(0, dtype=float) for block in blocks])
        self.varies = np.ptp(activity, axis=0) > 0
        summing = csr_array((np.ones(len(rows)), (visit, rows)), (len(visits), len(activity)))
        self._sums = np.hstack([summing @ block for block in blocks])[:, self.varies] / deviation[self.varies]

    def means(self, weights: Floats | None = None) -> Floats:
        """[conditions, units], with each trial counted `weights` times. NaN where none visits."""
        counted = np.ones(len(self._trial)) if weights is None else weights[self._trial]
        shape = self._conditions, len(counted)
        summing = csr_array((counted, (self._condition, np.arange(len(counted)))), shape)
        summing.eliminate_zeros()
        with np.errstate(invalid="ignore"):
            return summing @ self._sums / (summing @ self._counts)[:, None]
