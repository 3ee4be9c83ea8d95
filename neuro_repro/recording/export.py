"""Writes a recording as Neurodata Without Borders."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from neuro_repro.errors import InputError
from neuro_repro.files import Array, replacing
from neuro_repro.recording.format import Recording


def write_nwb(recording: Recording, path: Path, rate: float) -> None:
    """`rate` is in steps a second. A file that exists is left alone."""
    try:
        from pynwb import NWBHDF5IO, NWBFile, TimeSeries
        from pynwb.core import VectorData
        from pynwb.epoch import TimeIntervals
    except ModuleNotFoundError:
        raise InputError("Writing NWB needs an extra. In a clone: pip install '.[nwb]'") from None
    if path.suffix != ".nwb":
        raise InputError(f"{path}: the name must end in .nwb.")
    if path.exists():
        raise InputError(f"{path}: this file exists. Move it, or choose another name.")
    if not 1e-6 <= rate <= 1e6:
        raise InputError(f"The rate is {rate}; give the steps in a second, from 1e-6 to 1e6.")

    firsts = np.flatnonzero(np.r_[True, recording.trial[1:] != recording.trial[:-1]])
    # Half a step of room, since a reader such as pynapple counts both ends as part of an interval.
    stops = np.append(firsts[1:], len(recording.trial)) - 0.5
    columns = {"start_time": firsts / rate, "stop_time": stops / rate, "trial": recording.trial[firsts]}
    file = NWBFile(
        session_description="The activity of a neuro-repro agent. Times count its steps.",
        identifier=hashlib.sha256(np.ascontiguousarray(recording.activity).data).hexdigest(),
        session_start_time=datetime.fromtimestamp(0, UTC),
        trials=TimeIntervals(
            name="trials",
            description="Each is one episode.",
            columns=[VectorData(name=name, description=name, data=data) for name, data in columns.items()],
        ),
    )

    def series(name: str, data: Array, description: str) -> TimeSeries:
        data = data.astype(np.uint8) if data.dtype == bool else data
        return TimeSeries(name=name, data=data, unit="n.a.", rate=float(rate), description=description)

    if recording.activity.size:
        file.add_acquisition(series("activity", recording.activity, "Steps by units of one layer."))
    behaviour = file.create_processing_module("behavior", "The task's variables at each step.")
    for name, values in recording.variables.items():
        behaviour.add(series(name, values, f"The task's variable {name}."))
    with replacing(path) as draft, NWBHDF5IO(draft, "w") as io:
        io.write(file)
