"""Files of named arrays: NumPy's .npz, which our own recordings are, and MATLAB's .mat."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from neuro_repro.errors import InputError
from neuro_repro.recording.readers.request import (
    Column,
    Contents,
    Request,
    check_activity_shape,
    check_size,
    find,
    find_column,
    one_column,
)


def read_npz(path: Path, request: Request) -> Contents:
    with path.open("rb") as opened, np.lib.npyio.NpzFile(opened, allow_pickle=False) as file:

        def read(name: str) -> Column:
            with file.zip.open(f"{name}.npy") as member:  # type: ignore[union-attr]
                old = np.lib.format.read_magic(member) == (1, 0)
                header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
                shape, _, dtype = header(member)
            check_size(name, shape)
            if dtype.hasobject:
                raise InputError(
                    f"{name!r} is pickled, and loading a pickle can run any code. "
                    "Save it as numbers or text: array.astype(float) or array.astype(str)."
                )
            return file[name]

        return _choose(file.files, read, request)


def read_mat(path: Path, request: Request) -> Contents:
    from matio import load_from_mat, whosmat

    for name, (shape, kind) in whosmat(str(path)).items():
        if kind != "sparse":
            check_size(name, shape)
    arrays = dict(_flatten("", load_from_mat(str(path))))

    def read(name: str) -> Column:
        check_size(name, arrays[name].shape)
        return arrays[name].toarray() if issparse(arrays[name]) else np.asarray(arrays[name])

    return _choose(arrays, read, request)


def _flatten(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The arrays within structs and tables, under dotted names."""
    if isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
        value = {field: value[field].item() for field in value.dtype.names}
    if isinstance(value, dict | pd.DataFrame):
        for key, inner in value.items():
            yield from _flatten(f"{name}.{key}" if name else key, inner)
    elif hasattr(value, "shape") and not name.startswith("__"):
        if value.dtype == object and all(np.size(cell) == 1 for cell in np.ravel(value)):  # a cell array
            value = np.array([np.asarray(cell).item() for cell in np.ravel(value)], object).reshape(
                value.shape
            )
        yield name, value


def _choose(names: Collection[str], read: Callable[[str], Column], request: Request) -> Contents:
    activity_name = find("--activity", request.activity, names)
    found = {name: find_column(option, name, names) for name, option in request.columns.items()}
    activity = read(activity_name).T if request.transpose else read(activity_name)
    columns = {}
    for name, (full_name, index) in found.items():
        option, values = request.columns[name], read(full_name)
        if values.ndim == 2 and values.shape[:1] != activity.shape[:1] and len(values) < values.shape[1]:
            values = values.T  # MATLAB keeps vectors as rows or as columns.
        columns[name] = one_column(option, name, values, index)
        if activity.ndim == 2 and len(columns[name]) != len(activity):
            fix = "They must be the same length."
            if len(columns[name]) == activity.shape[1]:
                fix = (
                    f"The activity looks transposed: {'remove' if request.transpose else 'add'} --transpose."
                )
            raise InputError(
                f"{option}: {name!r} has {len(columns[name]):,} values, but {request.activity!r} has "
                f"{len(activity):,} samples of {activity.shape[1]:,} units. {fix}"
            )
    check_activity_shape(request.activity, activity.shape)
    return Contents(activity, columns)
