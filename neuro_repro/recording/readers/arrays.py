"""Any file of named arrays: what its arrays mean."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from math import prod

import numpy as np
import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.recording.readers.names import find, find_activity, find_column, matching
from neuro_repro.recording.readers.request import Column, Request, check_activity_shape, check_size
from neuro_repro.recording.readers.source import (
    Series,
    Source,
    Spikes,
    Traces,
    numbers,
    plain,
    rejected_units,
    vector,
)

SUITE2P_TRACES = ("F", "Fneu", "spks", "F_chan2", "Fneu_chan2")


@dataclass(frozen=True)
class Stored:
    """An array that is measured before it is read."""

    shape: Callable[[], tuple[int, ...]]
    read: Callable[[], Column]


@dataclass
class Arrays(Source):
    stored: dict[str, Stored]
    noise: dict[str, Callable[[], Column]] = field(default_factory=dict)  # by prefix, the units so graded

    def names(self, wanted: str) -> Collection[str]:
        """Among which to look for `wanted`."""
        return self.stored

    def read(self, name: str) -> Column:
        check_size(name, self.stored[name].shape())
        return self.stored[name].read()

    def series(self, option: str, name: str) -> Series:
        full_name, index = find_column(option, name, self.names(name))
        return Series(plain(self.read(full_name)), index)

    def populations(self, request: Request) -> list[Traces | Spikes]:
        names = self._planes(request.activity) or find_activity(
            request.activity, self.names(request.activity)
        )
        shapes = [self.stored[name].shape() for name in names]
        check_size(request.activity, (sum(map(prod, shapes)),) if len(names) > 1 else shapes[0])
        if request.spike_units:
            return [self._sorted_spikes(name, request) for name in names]
        if len(names) > 1 and all(prod(shape) == max(shape, default=1) for shape in shapes):
            return [_vectors(request.activity, [self.read(name) for name in names], request, None)]
        return [self._population(name, request) for name in names]

    def _planes(self, name: str) -> list[str]:
        """Suite2p's traces of every plane. `F` is its activity unless another is named."""
        name = "F" if name == "activity" and "activity" not in self.stored else name
        found = matching(name, self.stored) if name in SUITE2P_TRACES else []
        return [known for known in found if "iscell" in self._beside(known)]

    def _beside(self, name: str) -> dict[str, str]:
        """The whole names of the arrays at the same level."""
        level = name.rpartition(".")[0]
        return {known.rpartition(".")[2]: known for known in self.stored if known.rpartition(".")[0] == level}

    def _rejected(self, name: str, units: int) -> Column:
        beside = self._beside(name)

        def read(mark: str) -> Column:
            try:
                return self.read(beside[mark])
            except InputError:  # It was not asked for, and may have nothing to do with the units.
                self.notes.append(f"{mark} is pickled or too large to read, so it leaves out no unit.")
                return np.empty(0)

        return rejected_units(units, beside, read)

    def _population(self, name: str, request: Request) -> Traces | Spikes:
        beside, shape, flip = self._beside(name), self.stored[name].shape(), request.transpose
        if prod(shape) == max(shape, default=0) > 0 and (cells := self.read(name)).dtype == object:
            return _vectors(name, list(cells.ravel()), request, self._rejected(name, cells.size))
        if len(shape) not in (2, 3) or 0 in shape:
            raise InputError(
                f"--activity: {name!r} has shape {shape}, but must be time x units, or trials x time x "
                "units. If it holds spike times, name each spike's unit in --spike-units."
            )
        if "iscell" in beside and name.rpartition(".")[2] in SUITE2P_TRACES:
            marked = self.stored[beside["iscell"]].shape()
            if shape[0] not in marked and shape[1] not in marked:
                raise InputError(
                    f"--activity: {name!r} has shape {shape}, which iscell's {marked} does not fit."
                )
            flip = shape[0] in marked
            self.notes.append(f"{name} is read as Suite2p's ROIs x time, with no correction for neuropil.")
        check_activity_shape(name, shape[::-1] if flip else shape)
        values = self.read(name).T if flip else self.read(name)
        return Traces(name, values, rejected=self._rejected(name, values.shape[-1]))

    def _sorted_spikes(self, name: str, request: Request) -> Spikes:
        """One time for each spike, beside its unit, as Kilosort and Phy save them."""
        asked, beside = str(request.spike_units), self._beside(name)
        owners = self.read(beside.get(asked) or find("--spike-units", asked, self.names(asked)))
        units, trains = split_spikes(name, Series(self.read(name)), Series(plain(owners)), request)
        rejected = self._rejected(name, len(units))
        if graded := self.noise.get(name.rpartition(".")[0]):
            rejected |= np.isin(units, graded())
        return Spikes(name, trains, rejected=rejected)


def split_spikes(name: str, times: Series, owners: Series, request: Request) -> tuple[Column, list[Column]]:
    """The units in sorted order, and each one's train."""
    stamps = numbers("--activity", name, vector("--activity", name, times))
    owner, units = pd.factorize(vector("--spike-units", str(request.spike_units), owners), sort=True)
    if len(owner) != len(stamps) or (owner < 0).any():
        raise InputError(
            f"--spike-units: {request.spike_units!r} names {(owner >= 0).sum():,} units, but each of the "
            f"{len(stamps):,} spikes of {name!r} needs one."
        )
    check_activity_shape(name, (1, len(units)))
    trains = np.split(stamps[np.argsort(owner, kind="stable")], np.bincount(owner).cumsum()[:-1])
    return units, _in_seconds(name, trains, request)


def _vectors(name: str, cells: list[Column], request: Request, rejected: Column | None) -> Traces | Spikes:
    """A vector for each unit: its spike times if they rise, and otherwise its trace."""
    if any(np.size(cell) not in (0, 1, *np.shape(cell)) for cell in cells):
        raise InputError(
            f"--activity: the cells of {name!r} hold matrices. Join them into one of time x units, and "
            "name each sample's trial in --trials."
        )
    check_activity_shape(name, (1, len(cells)))
    vectors = [numbers("--activity", name, np.ravel(cell)) for cell in cells]
    waits = np.concatenate([np.diff(values) for values in vectors])
    if (waits < 0).sum() <= (waits > 0).sum() / 10:  # Merged clusters leave a few spikes out of order.
        return Spikes(name, _in_seconds(name, vectors, request), rejected=rejected)
    if len({len(values) for values in vectors}) > 1:
        raise InputError(
            f"--activity: the vectors of {name!r} are neither traces of one length nor rising spike times. "
            "Sort each unit's spike times."
        )
    return Traces(name, np.column_stack(vectors), rejected=rejected)


def _in_seconds(name: str, trains: list[Column], request: Request) -> list[Column]:
    if request.rate:
        return [train / request.rate for train in trains]
    if not any((train % 1 > 0).any() for train in trains) and any(map(len, trains)):
        raise InputError(
            f"--activity: the spike times of {name!r} are whole numbers, so they are not seconds. "
            "Say how many make a second, as in --rate 30000."
        )
    return trains
