"""The one format of recordings: a NumPy .npz file without pickles."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import numpy.typing as npt

from neuro_repro.errors import InputError
from neuro_repro.files import Arrays, check_format, replacing

RECORDING_FORMAT = 1
# No variable may have these names. The last two are keywords of numpy.savez.
OWN_NAMES = ("format", "activity", "trial", "file", "allow_pickle")


@dataclass(frozen=True)
class Recording:
    activity: npt.NDArray[np.float32]  # [time, units]
    trial: npt.NDArray[Any]  # [time]
    variables: Arrays  # each [time]

    def where(self, kept: npt.NDArray[np.bool_]) -> "Recording":
        variables = {name: values[kept] for name, values in self.variables.items()}
        return Recording(self.activity[kept], self.trial[kept], variables)

    def save(self, path: str | Path) -> None:
        arrays: dict[str, Any] = {"activity": self.activity, "trial": self.trial, **self.variables}
        with replacing(Path(path)) as draft, draft.open("wb") as file:
            np.savez(file, format=RECORDING_FORMAT, **arrays)

    @classmethod
    def load(cls, path: str | Path) -> "Recording":
        try:
            with Path(path).open("rb") as opened, np.lib.npyio.NpzFile(opened, allow_pickle=False) as file:
                arrays = dict(file)
            if (version := int(arrays.pop("format"))) <= RECORDING_FORMAT:
                recording = cls(arrays.pop("activity"), arrays.pop("trial"), arrays)
                shapes = recording.activity.shape[:-1], *(array.shape for array in arrays.values())
                (_,) = {recording.trial.shape, *shapes}
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. Record it first.") from None
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError):
            raise InputError(f"{path}: not a whole neuro-repro recording. Record it again.") from None
        check_format(path, version, RECORDING_FORMAT)
        return recording
