"""MATLAB's .mat files. A variable is loaded only if a name may lie in it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from neuro_repro.recording.readers.arrays import Arrays, Stored
from neuro_repro.recording.readers.names import matching
from neuro_repro.recording.readers.request import Column, Request, check_bytes, check_size, listed
from neuro_repro.recording.readers.stores import datasets

CONTAINERS = ("struct", "table", "timetable")


class Matlab(Arrays):
    def __init__(self, path: Path) -> None:
        from matio import load_from_mat, whosmat

        self._path, self._load = path, cache(lambda name: load_from_mat(str(path), None, [name])[name])
        contents = whosmat(str(path))
        self._closed = [name for name, (_, kind) in contents.items() if kind in CONTAINERS]
        stored = {
            name: Stored(partial(tuple, shape), partial(self._variable, name))
            for name, (shape, kind) in contents.items()
            if kind not in CONTAINERS
        }
        super().__init__(stored)

    def _variable(self, name: str) -> Column:
        return _dense(self._load(name))

    def names(self, wanted: str) -> Collection[str]:
        parts = listed(wanted)
        if any(part not in self.stored and part.rpartition(".")[0] not in self.stored for part in parts):
            tops = {part.partition(".")[0] for part in parts}
            for name in sorted(tops if tops <= {*self._closed} else self._closed):
                self._open(name, parts)
        return self.stored

    def _open(self, name: str, wanted: Collection[str]) -> None:
        import h5py

        check_bytes(self._path.stat().st_size)
        if h5py.is_hdf5(self._path):  # Version 7.3 tells the size of a field without loading its struct.
            with h5py.File(self._path, "r") as file:
                fields = datasets(file[name]) if isinstance(file[name], h5py.Group) else {}
            shapes = {f"{name}.{field}": stored.shape() for field, stored in fields.items()}
            for field in (field for part in wanted for field in matching(part, shapes)):
                check_size(field, shapes[field][::-1])
        self._closed.remove(name)
        try:
            found = dict(_flatten(name, self._load(name)))
        except Exception as error:  # The name may well lie in another.
            self.notes.append(f"{name} could not be read ({type(error).__name__}), and was passed over.")
            return
        self.stored |= {
            field: Stored(partial(tuple, value.shape), partial(_dense, value))
            for field, value in found.items()
        }


def _dense(value: Any) -> Column:
    return value.toarray() if issparse(value) else np.asarray(value)


def _flatten(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The arrays within structs and tables, under dotted names. A struct array's fields are cell arrays."""
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {
            field: value[field].item() if value.size == 1 else value[field] for field in value.dtype.names
        }
    if isinstance(value, dict | pd.DataFrame):
        for key, inner in value.items():
            yield from _flatten(f"{name}.{key}", inner)
    elif hasattr(value, "shape"):
        yield name, value


@contextmanager
def open_mat(path: Path, request: Request) -> Iterator[Arrays]:
    yield Matlab(path)
