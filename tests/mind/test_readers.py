"""Every format gives the same recording, and every mistake a message that says what to do."""

import zipfile
from dataclasses import replace
from datetime import UTC, datetime

import h5py
import matio
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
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
    np.testing.assert_array_equal(recording.trial.astype(float), TRIAL)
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
        ({"activity": np.ones((3, 4, 5, 2))}, {}, "must be time x units"),
        (
            {"activity": np.ones((3, 5, 4)), "trial": np.ones((3, 4))},
            {},
            "axes must be trials x time x units",
        ),
        ({"activity": np.ones((4, 4, 3)), "trial": np.ones(4)}, {}, "could run over trials or time"),
        ({"activity": SPEED}, {}, "--spike-units"),
        ({"activity": TRIAL}, {"spike_units": "trial"}, "whole numbers, so they are not seconds"),
        ({"activity": SPEED}, {"spike_units": "trial"}, "no clock to align them"),
        ({"t": 1000 * SPEED}, {"times": "t", "rate": 10}, "Put both in seconds"),
        ({"t": -SPEED}, {"times": "t", "rate": 10}, "go back at sample 1"),
        ({"t": SPEED[1:], "speed": SPEED[1:]}, {"times": "t"}, "Give their --rate"),
        ({"trial": 1 - TRIAL % 2, "speed": SPEED[:2]}, {}, "each trial in order"),
        ({"speed": np.arange(12)}, {"angles": ("speed",)}, "--angles speed:degrees"),
        ({"speed": ["Left", "left", "right"] * 4}, {}, "the labels 'Left' and 'left'"),
        ({"iscell": np.zeros(3)}, {}, "no unit that is not marked"),
        ({"activity": ACTIVITY * 1j}, {}, "real numbers"),
        ({"activity": np.ones((12, 5001))}, {}, "the limits are"),
        ({"speed": SPEED[1:]}, {}, "'speed' has 11 values"),
        ({"speed": ACTIVITY}, {}, "speed.0 to speed.2"),
        ({"speed": np.array([{}] * 12)}, {}, "pickle"),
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


@pytest.mark.parametrize("name", ["a.npz", "a.mat", "a.nwb", "a.csv", "a.xlsx", "a.npy", "a.h5", "a.pkl"])
@pytest.mark.parametrize("content", [b"", b"\x80\x04not a recording" * 20])
def test_damaged_files_are_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=r"cannot be read|empty|UTF-8|must end in"):
        load_recording(tmp_path / name, ASKED)


def test_matlab_structs_sparse_matrices_and_cells(tmp_path):
    side = np.array(["left", "right"] * 6, object)
    savemat(
        tmp_path / "a.mat", {"day": ARRAYS | {"activity": csc_array(ACTIVITY.astype(float))}, "side": side}
    )
    assert_read(tmp_path / "a.mat")
    loaded = load_recording(tmp_path / "a.mat", Request("day.activity", variables=("side",)))
    assert list(loaded.recording.variables["side"]) == [0, 1] * 6
    assert loaded.variables["side"].labels == ("left", "right")


def test_matlab_tables_in_version_7_3(tmp_path):
    day = {"activity": ACTIVITY, "behaviour": TABLE, "speed": TRIAL}
    matio.save_to_mat(str(tmp_path / "a.mat"), {"day": day}, version="v7.3")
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
        "# " + CSV.replace(",", " "),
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
    assert list(loaded.recording.trial) == [None, 0, 0, 0, None, *[1] * 5, None, None]
    np.testing.assert_array_equal(side, [np.nan, 1, 1, 1, np.nan, *[0] * 7])
    np.testing.assert_allclose(clock, np.where(times < 12, times, np.nan))
    assert list(np.flatnonzero(loaded.gaps)) == [6]
    spikes = load_recording(tmp_path / "a.nwb", Request("units", bin_seconds=2)).recording
    np.testing.assert_array_equal(spikes.activity, [[2, 0], [0, 1], [1, 0]])
    with pytest.raises(InputError, match=r"'acquisition\.dff', 'processing\.behavior\.clock', 'units'"):
        load_recording(tmp_path / "a.nwb", Request("spikes"))


@pytest.mark.parametrize("title", ["", "Monday\n\n", "# one two three four\n"])
@pytest.mark.parametrize(
    "options",
    [
        {"header": False},
        {"header": False, "sep": " "},
        {"header": False, "sep": ";", "decimal": ","},
        {"index": True},
        {"header": [101, 205, 307]},
        {"index": True, "index_label": "Time (s)"},
    ],
)
def test_a_first_row_is_a_header_only_if_it_is_no_sample(tmp_path, title, options):
    (tmp_path / "a.txt").write_text(title + pd.DataFrame(ACTIVITY).to_csv(**{"index": False} | options))
    np.testing.assert_array_equal(
        load_recording(tmp_path / "a.txt", Request("*")).recording.activity, ACTIVITY
    )


@given(st.lists(st.sampled_from(["1.1", "1.10", "007", "7", "7b", "None", "9007199254740993"]), min_size=1))
def test_trial_names_and_labels_stay_as_written(tmp_path_factory, names):
    names, path = [name for name in names for _ in range(2)], tmp_path_factory.mktemp("names") / "a.csv"
    pd.DataFrame({"unit_0": 0.5, "trial": names, "speed": names}).to_csv(path, index=False)
    loaded = load_recording(path, replace(IN_TABLE, labels=("speed",)))
    variable = loaded.variables["speed"]
    assert list(loaded.recording.trial) == names == [variable.labels[int(at)] for at in variable.values]


def test_a_bare_table_may_have_a_row_for_each_unit(tmp_path):
    np.savetxt(tmp_path / "a.csv", ACTIVITY.T, delimiter=",")
    found = load_recording(tmp_path / "a.csv", Request("*", transpose=True)).recording
    np.testing.assert_array_equal(found.activity, ACTIVITY)


def test_a_workbooks_sheets(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"Mouse 3": ["ran well"]}).to_excel(book, sheet_name="Notes")
        TABLE.drop(columns="speed").to_excel(book, sheet_name="Cells", startrow=2)
        TABLE[["trial", "speed"]].to_excel(book, sheet_name="Task", index=False)
    assert_read(tmp_path / "a.xlsx", replace(IN_TABLE, trials="Task.trial"))
    with pytest.raises(InputError, match=r"Give 'Cells\.trial' or 'Task\.trial'"):
        load_recording(tmp_path / "a.xlsx", IN_TABLE)


@pytest.mark.parametrize("transpose", [False, True])
def test_an_axis_of_trials_with_values_for_each_sample_trial_and_time(tmp_path, transpose):
    arrays = {
        "activity": ACTIVITY.reshape(3, 4, 3),
        "speed": SPEED.reshape(3, 4),
        "side": np.array([5, 7, 6]),
    }
    arrays["step"] = np.arange(4)
    savemat(tmp_path / "a.mat", {name: a.T if transpose else a for name, a in arrays.items()})
    found = load_recording(
        tmp_path / "a.mat", Request("activity", None, ("speed", "side", "step"), transpose)
    )
    np.testing.assert_array_equal(found.recording.activity, ACTIVITY)
    np.testing.assert_array_equal(found.recording.trial, TRIAL)
    expected = [SPEED, np.repeat([5, 7, 6], 4), np.tile(range(4), 3)]
    np.testing.assert_array_equal(list(found.recording.variables.values()), expected)


def test_a_table_of_trials_is_matched_by_name(tmp_path):
    np.savez(tmp_path / "a.npz", **ARRAYS)
    (tmp_path / "b.csv").write_text("trial,reward\n002,20\n9,90\n0.0,5\n")
    asked = replace(ASKED, variables=("reward", "speed"), variables_from=tmp_path / "b.csv")
    loaded = load_recording(tmp_path / "a.npz", asked)
    np.testing.assert_array_equal(loaded.recording.variables["reward"], np.repeat([5, np.nan, 20], 4))
    assert {why: list(np.flatnonzero(at)) for why, at in loaded.excluded.items()} == {
        "being in a trial that the variables' file lacks": [4, 5, 6, 7]
    }


def test_a_mistake_in_the_variables_file_names_it(tmp_path):
    np.savez(tmp_path / "a.npz", **ARRAYS)
    (tmp_path / "b.csv").write_text("speed\n1\nfast\n")
    with pytest.raises(InputError, match=r"--variables-from .*b\.csv: row 2"):
        load_recording(tmp_path / "a.npz", replace(ASKED, variables_from=tmp_path / "b.csv"))


def test_matlab_struct_arrays_and_trials_with_starts_and_stops(tmp_path):
    units = np.array([([0.5, 2.5], "good"), ([1.5], "noise"), ([], "mua")], [("times", "O"), ("label", "O")])
    trials = np.array([(0, 1, "L"), (2, 3, "R")], [("on", "O"), ("off", "O"), ("side", "O")])
    savemat(tmp_path / "a.mat", {"units": units, "trials": trials})
    found = load_recording(tmp_path / "a.mat", Request("times", "on,off", ("side",), bin_seconds=1)).recording
    np.testing.assert_array_equal(found.activity, [[1, 0], [0, 0], [1, 0]])
    np.testing.assert_array_equal(found.variables["side"], [0, np.nan, 1])


@pytest.mark.parametrize("name", ["a.h5", "a.npy", "a.mat", "a.csv"])
def test_too_much_is_refused_before_it_is_read(tmp_path, name):
    path = tmp_path / name
    if name == "a.h5":
        with h5py.File(path, "w") as file:
            file.create_dataset("activity", (10**9, 9), "f4", chunks=True)
    elif name == "a.npy":
        with path.open("wb") as file:
            np.lib.format.write_array_header_1_0(
                file, {"descr": "<f4", "fortran_order": False, "shape": (10**9, 9)}
            )
    elif name == "a.mat":
        matio.save_to_mat(str(path), {"day": ARRAYS}, version="v7.3")
        with h5py.File(path, "a") as file:
            del file["day/activity"]
            file.create_dataset("day/activity", (9, 10**9), "f4", chunks=True).attrs["MATLAB_class"] = (
                b"single"
            )
    else:
        path.write_text("activity\n" + "not even a number\n" * 1_000_001)
    with pytest.raises(InputError, match="the limit"):
        load_recording(path, Request("activity"))


def test_parts_that_are_not_asked_for_break_nothing(tmp_path):
    np.savez(tmp_path / "a.npz", **ARRAYS, label=np.array([{}]))
    assert_read(tmp_path / "a.npz")
    matio.save_to_mat(str(tmp_path / "a.mat"), {"day": ARRAYS, "broken": {"x": SPEED}}, version="v7.3")
    with h5py.File(tmp_path / "a.mat", "a") as file:
        file["broken/x"].attrs["MATLAB_class"] = np.bytes_("cell")
        file.create_dataset("movie", (999, 999, 999), "f4", chunks=True).attrs["MATLAB_class"] = np.bytes_(
            "single"
        )
    assert_read(tmp_path / "a.mat")


@pytest.mark.parametrize(
    ("name", "activity", "units"),
    [
        ("a.csv", "time", "cell"),
        ("a.h5", "ragged", None),
        ("a.h5", "cells.*", None),
        ("a.h5", "flat.t", "cell"),
    ],
)
def test_spike_times_in_tables_and_hdf5(tmp_path, name, activity, units):
    trains = [np.array([0.5, 2.1, 2.2]), np.array([1.5])]
    (tmp_path / "a.csv").write_text("time,cell\n0.5,a\n1.5,b\n2.1,a\n2.2,a\n")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("ragged", data=np.fromiter(trains, object), dtype=h5py.vlen_dtype(float))
        file["cells/a"], file["cells/b"] = trains
        file["flat"] = np.rec.fromarrays([np.concatenate(trains), [b"a", b"a", b"a", b"b"]], names="t,cell")
    loaded = load_recording(tmp_path / name, Request(activity, bin_seconds=1, spike_units=units))
    np.testing.assert_array_equal(loaded.recording.activity, [[1, 0], [0, 1], [2, 0]])


def test_suite2p_planes_of_which_one_lacks_the_last_frame(tmp_path):
    for plane, traces in {"plane0": ACTIVITY.T[:2], "plane1": ACTIVITY.T[[2, 0], :-1]}.items():
        (tmp_path / plane).mkdir()
        np.save(tmp_path / plane / "F.npy", traces)
        np.save(tmp_path / plane / "iscell.npy", [[1, 0.9], [plane == "plane0", 0.5]])
    expected = np.where(ACTIVITY[-1, -1] == ACTIVITY, np.nan, ACTIVITY)
    np.testing.assert_array_equal(load_recording(tmp_path, Request("activity")).recording.activity, expected)
    one = load_recording(tmp_path / "plane1/F.npy", Request("activity")).recording
    np.testing.assert_array_equal(one.activity, ACTIVITY[:-1, 2:])
