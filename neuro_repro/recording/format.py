"""The one format of recordings: a NumPy .npz file without pickles."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from neuro_repro.errors import InputError
from neuro_repro.files import Arrays, replacing

RECORDING_FORMAT = 1


@dataclass(frozen=True)
class Recording:
    activity: npt.NDArray[np.float32]  # [time, units]
    trial: npt.NDArray[Any]  # [time]
    variables: Arrays  # each [time]

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {"activity": self.activity, "trial": self.trial, **self.variables}
        with replacing(path) as draft:
            np.savez(draft, format=RECORDING_FORMAT, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Recording":
        with np.load(path) as file:
            arrays = dict(file)
        if (version := arrays.pop("format")) > RECORDING_FORMAT:
            raise InputError(f"{path}: written in format {version}, by a newer version; upgrade neuro-repro.")
        return cls(arrays.pop("activity"), arrays.pop("trial"), arrays)
