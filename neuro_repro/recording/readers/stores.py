"""Opens the formats that store named arrays: NumPy's, HDF5, and the folders of Suite2p and Phy."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.recording.readers.arrays import SUITE2P_TRACES, Arrays, Stored
from neuro_repro.recording.readers.request import Column, Request


def _npy(name: str, opened: Any) -> Stored:
    """`opened()` gives the bytes of a .npy file."""

    def shape() -> tuple[int, ...]:
        file: IO[bytes]
        with opened() as file:
            old = np.lib.format.read_magic(file) == (1, 0)
            header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
            found, _, dtype = header(file)
        if dtype.hasobject:
            raise InputError(
                f"{name!r} is pickled, and loading a pickle can run any code. Save it as numbers or text: "
                "array.astype(float) or array.astype(str). For spike times, see --spike-units."
            )
        return found

    def read() -> Column:
        with opened() as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    return Stored(shape, read)


@contextmanager
def open_npz(path: Path, request: Request) -> Iterator[Arrays]:
    with ZipFile(path) as file:
        members = {member.removesuffix(".npy"): member for member in file.namelist()}
        yield Arrays({name: _npy(name, partial(file.open, member)) for name, member in members.items()})


@contextmanager
def open_npy(path: Path, request: Request) -> Iterator[Arrays]:
    """Its one array has no name, so it takes the one asked for."""
    name = path.stem
    if path != request.variables_from:
        name = name if name in SUITE2P_TRACES else request.activity
    elif len(stems := {variable.partition(".")[0] for variable in request.variables}) == 1:
        (name,) = stems
    files = {name: path}
    if (marks := path.with_name("iscell.npy")).exists():
        files["iscell"] = marks
    yield Arrays({name: _npy(name, partial(file.open, "rb")) for name, file in files.items()})


@contextmanager
def open_folder(path: Path, request: Request) -> Iterator[Arrays]:
    """Its .npy files, and those of its planes or probes. Suite2p's `combined` only repeats the planes."""

    def listing(name: str) -> dict[str, Path]:
        files = [file for level in ("", "*/", "suite2p/*/") for file in sorted(path.glob(level + name))]
        parts = {file.relative_to(path).with_suffix("").parts: file for file in files}
        return {".".join(names): file for names, file in parts.items() if "combined" not in names}

    def noise(file: Path) -> Column:
        return pd.read_csv(file, sep="\t", index_col=0).query("group == 'noise'").index.to_numpy()

    grades = listing("cluster_group.tsv")
    yield Arrays(
        {name: _npy(name, partial(file.open, "rb")) for name, file in listing("*.npy").items()},
        {name.rpartition(".")[0]: partial(noise, file) for name, file in grades.items()},
    )


def datasets(file: Any) -> dict[str, Stored]:
    """Those of an open HDF5 file. Each field of a compound one is an array."""
    found = {}

    def visit(name: str, part: Any) -> None:
        if hasattr(part, "shape"):
            whole = name.replace("/", ".")
            for field in part.dtype.names or [()]:
                stored = Stored(partial(tuple, part.shape or ()), partial(part.__getitem__, field))
                found[f"{whole}.{field}" if field else whole] = stored

    file.visititems(visit)
    return found


@contextmanager
def open_hdf5(path: Path, request: Request) -> Iterator[Arrays]:
    import h5py

    with h5py.File(path, "r") as file:
        yield Arrays(datasets(file))
