"""One made-up session, saved in each form that the guide names: 10 place cells for 60 s, in 12 trials."""

from datetime import UTC, datetime

import h5py
import numpy as np
import pandas as pd
from pynwb import NWBHDF5IO, NWBFile, TimeSeries
from scipy.io import savemat

FRAMES, CAMERA, CENTRES = np.arange(600) / 10, np.arange(1500) / 25, np.linspace(0, 80, 10)
TRIAL, CHOICES = np.arange(600) // 50, ["left", "right", "none"] * 4


def position(seconds):
    return abs(seconds * 19 % 160 - 80)


def tuning(seconds):
    return np.exp(-(np.subtract.outer(position(seconds), CENTRES) ** 2) / 200)


def nwb_file(*series):
    """Each series is the keywords of a TimeSeries."""
    file = NWBFile("test", "test", datetime(2020, 1, 1, tzinfo=UTC))
    for keywords in series:
        file.add_acquisition(TimeSeries(**{"unit": "n.a."} | keywords))
    return file


def saved(file, path):
    with NWBHDF5IO(path, "w") as io:
        io.write(file)
    return path


def save_session(folder):
    random = np.random.default_rng(0)
    dff = tuning(FRAMES) + random.normal(0, 0.05, (600, 10))
    ticks = np.arange(60_000) / 1000 + 0.0005
    tick, unit = np.nonzero(random.random((60_000, 10)) < 0.0003 + 0.006 * tuning(ticks))
    trains = np.fromiter((ticks[tick[unit == number]] for number in range(10)), object)
    place, tracked = position(FRAMES), {"time": CAMERA, "position": position(CAMERA)}
    noise = random.normal(0, 5, (15, 600))

    file = nwb_file(
        {"name": "dff", "data": dff, "rate": 10.0},
        {"name": "position", "data": position(CAMERA), "rate": 25.0},
    )
    file.add_trial_column("choice", "")
    file.add_unit_column("quality", "")
    for number, choice in enumerate(CHOICES):
        file.add_trial(5.0 * number, 5.0 * number + 5, choice=choice)
    for number, train in enumerate([*trains, ticks[::7]]):
        file.add_unit(spike_times=train, quality="good" if number < 10 else "noise")
    saved(file, folder / "session.nwb")

    for name, cells in {"plane0": dff.T[:4], "plane1": dff.T[4:], "combined": dff.T}.items():
        (plane := folder / "suite2p" / name).mkdir(parents=True)
        rois = {
            "F": np.r_[noise, cells],
            "iscell": np.c_[np.arange(15 + len(cells)) >= 15, np.ones(15 + len(cells))],
        }
        for array, values in (rois | {"ops": np.array({"fs": 10})}).items():
            np.save(plane / array, values)
    shapes = np.array([{"xpix": np.arange(size)} for size in range(25)])
    savemat(folder / "Fall.mat", rois | {"stat": shapes})

    (phy := folder / "phy").mkdir()
    np.save(phy / "spike_times", np.r_[30 * tick + 15, 9, 999][:, None].astype(np.uint64))
    np.save(phy / "spike_clusters", np.r_[2 * unit, 5, 5])
    (phy / "cluster_group.tsv").write_text("cluster_id\tgroup\n2\tgood\n5\tnoise\n")

    savemat(folder / "spikes.mat", {"spikes": trains, "position": position(CAMERA), "position_time": CAMERA})
    np.savez(
        folder / "by-trial.npz",
        activity=dff.reshape(12, 50, 10),
        position=place.reshape(12, 50),
        choice=CHOICES,
    )
    np.savez(folder / "session.npz", dff=dff, trial=TRIAL, position=place, heading=place * 4.5)
    np.save(folder / "traces.npy", dff)
    np.savetxt(folder / "bare.csv", dff, delimiter=",")
    with h5py.File(folder / "session.h5", "w") as file:
        file["plane0/dff"], file["plane1/dff"], file["task/position"] = dff[:, :5], dff[:, 5:], place
    pd.DataFrame(tracked).to_csv(folder / "tracking.csv", index=False)
    pd.DataFrame({"position": place}).to_csv(folder / "frames.csv", index=False)
    table = pd.DataFrame(dff).add_prefix("unit_").assign(trial=TRIAL, position=place)
    table.to_csv(folder / "session.csv", index=False)
    table.to_excel(folder / "session.xlsx", index=False)
