"""Every format gives the same recording, and every mistake a message that says what to do."""

import zipfile
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array

from neuro_repro.errors import InputError
from neuro_repro.recording.format import Recording
from neuro_repro.recording.readers.load import load_recording
from neuro_repro.recording.readers.request import Request

ACTIVITY = np.arange(36, dtype=np.float32).reshape(12, 3) / 8
TRIAL, SPEED = np.arange(12) // 4, np.arange(12) / 4 - 1
ARRAYS = {"activity": ACTIVITY, "trial": TRIAL, "speed": SPEED}
TABLE = pd.DataFrame({"trial": TRIAL, **{f"unit_{i}": ACTIVITY[:, i] for i in range(3)}, "speed": SPEED})
CSV = TABLE.to_csv(index=False, lineterminator="\n")
ASKED = Request("activity", "trial", ("speed",))
IN_TABLE = replace(ASKED, activity="unit_*")


def assert_read(path, request=ASKED):
    recording = load_recording(path, request).recording
    np.testing.assert_array_equal(recording.activity, ACTIVITY)
    np.testing.assert_array_equal(recording.trial, TRIAL)
    np.testing.assert_array_equal(*recording.variables.values(), SPEED)


def test_our_own_recordings(tmp_path):
    Recording(ACTIVITY, TRIAL, {"speed": SPEED}).save(tmp_path / "a.npz")
    assert_read(tmp_path / "a.npz")


def test_transposed_activity_and_one_column_of_a_matrix(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", activity=ACTIVITY.T, trial=TRIAL[None], xy=np.c_[TRIAL, SPEED])
    assert_read(tmp_path / "a.npz", replace(ASKED, transpose=True, variables=("xy.1",)))


@pytest.mark.parametrize(
    ("arrays", "changes", "message"),
    [
        (
            {},
            {"activity": "Activty"},
            "Did you mean 'activity'. The file holds: 'activity', 'trial', 'speed'",
        ),
        ({"activity": ACTIVITY.T}, {}, "looks transposed: add --transpose"),
        ({"activity": np.ones((3, 4, 5))}, {}, "must be a matrix of time x units"),
        ({"activity": ACTIVITY * 1j}, {}, "real numbers"),
        ({"activity": np.ones((12, 5001))}, {}, "the limits are"),
        ({"speed": SPEED[1:]}, {}, "'speed' has 11 values"),
        ({"speed": ACTIVITY}, {}, "speed.0 to speed.2"),
        ({"speed": np.array([{}] * 12)}, {}, "pickle"),
        ({"speed": list("abc") * 4}, {}, "numbers or two labels"),
    ],
)
def test_mistakes_in_arrays(tmp_path, arrays, changes, message):
    np.savez(tmp_path / "a.npz", **ARRAYS | arrays)
    with pytest.raises(InputError, match=message):
        load_recording(tmp_path / "a.npz", replace(ASKED, **changes))


def test_a_huge_array_is_refused_from_its_header(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as file, file.open("activity.npy", "w") as member:
        np.lib.format.write_array_header_1_0(
            member, {"descr": "<f4", "fortran_order": False, "shape": (10**9, 9)}
        )
    with pytest.raises(InputError, match="the limit is"):
        load_recording(tmp_path / "a.npz", Request("activity"))


@pytest.mark.parametrize("name", ["a.npz", "a.mat", "a.nwb", "a.csv", "a.xlsx"])
@pytest.mark.parametrize("content", [b"", b"\x80\x04not a recording" * 20])
def test_damaged_files_are_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=r"cannot be read|empty|UTF-8|must end in|needs an extra"):
        load_recording(tmp_path / name, ASKED)


def test_matlab_structs_sparse_matrices_and_cells(tmp_path):
    pytest.importorskip("matio")
    side = np.array(["left", "right"] * 6, object)
    savemat(
        tmp_path / "a.mat", {"day": ARRAYS | {"activity": csc_array(ACTIVITY.astype(float))}, "side": side}
    )
    assert_read(tmp_path / "a.mat")
    loaded = load_recording(tmp_path / "a.mat", Request("day.activity", variables=("side",)))
    assert list(loaded.recording.variables["side"]) == [0, 1] * 6
    assert "In side, left is 0 and right is 1." in loaded.notes


def test_matlab_tables_in_version_7_3(tmp_path):
    day = {"activity": ACTIVITY, "behaviour": TABLE, "speed": TRIAL}
    pytest.importorskip("matio").save_to_mat(str(tmp_path / "a.mat"), {"day": day}, version="v7.3")
    assert_read(tmp_path / "a.mat", replace(ASKED, variables=("behaviour.speed",)))
    with pytest.raises(InputError, match="Give the whole name"):
        load_recording(tmp_path / "a.mat", ASKED)


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        TABLE.to_csv(sep="\t"),
        TABLE.to_csv(sep=";", decimal=",", index=False),
        TABLE.to_csv(quoting=1, lineterminator="\r\n"),
        "\ufeffMouse 3, day 2\n\n" + CSV.replace(",", " , ") + "\n\n",
        CSV.replace("\n", ",\n"),
        CSV + ",,,,\n,,,,\n",
    ],
)
def test_tables(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    assert_read(tmp_path / "a.csv", IN_TABLE)


def test_case_counts_only_where_it_tells_columns_apart(tmp_path):
    path = tmp_path / "a.csv"
    TABLE.rename(columns=str.upper).to_csv(path, index=False)
    assert_read(path, IN_TABLE)
    TABLE.assign(SPEED=0, UNIT_9=0).to_csv(path, index=False)
    assert_read(path, IN_TABLE)


def test_empty_cells_are_missing_and_trials_may_be_text(tmp_path):
    (tmp_path / "a.csv").write_text("trial,unit_0,speed\nA1,,1\n,2,NaN\nA2,3,4\n")
    recording = load_recording(tmp_path / "a.csv", IN_TABLE).recording
    np.testing.assert_array_equal(recording.activity, [[np.nan], [2], [3]])
    assert list(recording.trial) == ["A1", None, "A2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV.replace("speed", "speeed"), "Did you mean 'speeed'"),
        (CSV.replace("unit", "cell"), "holds: 'trial', 'cell_0'"),
        (CSV.replace("unit_2", "unit_1"), "two columns are named 'unit_1'"),
        (CSV.replace("0.375", "high"), "row 2 below the header, column 'unit_0': 'high'"),
        (CSV.replace("0.375", "0,375"), "do not fit"),
        (CSV.replace("0.125", "0,125", 1), "do not fit"),
        (CSV.replace(",", ";").replace("0.375", "1,375"), "'1,375' is not a number"),
        (CSV.replace(",1.5\n", ',"1,000.5"\n'), "column 'speed': '1,000.5' is not a number"),
        (CSV.splitlines()[0], "no samples below"),
        (CSV + "Total,1,2,3,4\n", "'Total' is not a number"),
    ],
)
def test_mistakes_in_tables(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        load_recording(tmp_path / "a.csv", IN_TABLE)


def test_nwb_series_trials_and_spikes_are_brought_to_one_clock(tmp_path):
    pynwb = pytest.importorskip("pynwb")
    file = pynwb.NWBFile("test", "test", datetime(2020, 1, 1, tzinfo=UTC))
    times = np.r_[0:6, 8:14] + 0.5
    file.add_acquisition(
        pynwb.TimeSeries(name="dff", data=2 * ACTIVITY, unit="au", conversion=0.5, timestamps=times)
    )
    clock = pynwb.TimeSeries(name="clock", data=np.arange(120)[:, None] / [1, 10], unit="s", rate=10.0)
    file.create_processing_module("behavior", "").add(clock)
    file.add_trial_column("side", "")
    file.add_trial(1.0, 4.0, side="right")
    file.add_trial(5.0, 14.0, side="left")
    file.add_unit(spike_times=[1.1, 1.2, 5.5])
    file.add_unit(spike_times=[2.5])
    with pynwb.NWBHDF5IO(tmp_path / "a.nwb", "w") as io:
        io.write(file)

    loaded = load_recording(tmp_path / "a.nwb", Request("dff", "trials", ("behavior.clock.1", "side")))
    clock, side = loaded.recording.variables.values()
    np.testing.assert_array_equal(loaded.recording.activity, ACTIVITY)
    np.testing.assert_array_equal(loaded.recording.trial, [np.nan, 0, 0, 0, np.nan, *[1] * 7])
    np.testing.assert_array_equal(side, 1 - loaded.recording.trial)
    np.testing.assert_allclose(clock, np.where(times < 12, times, np.nan))
    assert list(np.flatnonzero(loaded.gaps)) == [6]
    spikes = load_recording(tmp_path / "a.nwb", Request("units", bin_seconds=2)).recording
    np.testing.assert_array_equal(spikes.activity, [[2, 0], [0, 1], [1, 0]])
    with pytest.raises(InputError, match=r"holds: 'behavior\.clock', 'dff', 'units'"):
        load_recording(tmp_path / "a.nwb", Request("spikes"))
