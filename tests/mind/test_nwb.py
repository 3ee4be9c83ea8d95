"""What NWB's schema says of valid samples, of the time between stamps, of units and of names."""

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab_files import nwb_file, saved
from pynwb import TimeSeries
from pynwb.behavior import CompassDirection, SpatialSeries
from pynwb.misc import IntervalSeries
from pynwb.testing.mock.ophys import mock_PlaneSegmentation, mock_RoiResponseSeries

from neuro_repro.errors import InputError
from neuro_repro.pipeline.reading import prepared
from neuro_repro.recording.readers import clocks
from neuro_repro.recording.readers.load import load_recording
from neuro_repro.recording.readers.request import Request

SECONDS = np.arange(40.0)
DFF = {"name": "dff", "data": np.c_[SECONDS, -SECONDS], "rate": 1.0}


@pytest.fixture
def read(tmp_path):
    def samples_and_account(file, activity="dff", trials=None, variables=(), **options):
        if file:
            saved(file, tmp_path / "a.nwb")
        loaded = load_recording(tmp_path / "a.nwb", Request(activity, trials, variables, **options))
        samples, lines = prepared(loaded, 0, is_sequence=True)
        return samples, " ".join(lines)

    return samples_and_account


def test_time_that_was_not_observed_is_not_silence(read):
    file = nwb_file()
    file.add_unit(spike_times=[np.nan, 25.5, 0.5, 15.5], obs_intervals=[[0, 4.5], [4.5, 10.0], [20, 40.0]])
    file.add_unit(spike_times=[1.2, 1.3], obs_intervals=[[0, 35.5]])
    file.add_unit(spike_times=[1.0], obs_intervals=[[0, 2.0]])
    file.add_invalid_time_interval(30.9, 32.0)
    samples, account = read(file, "units", bin_seconds=1)
    assert samples.activity.shape == (23, 2)
    assert np.argwhere(samples.activity).tolist() == [[0, 0], [1, 1], [15, 0]]
    assert samples.stretch[9] != samples.stretch[10]
    for words in ("invalid_times: 2.", "having no time: 1.", "as long as most: 1.", "was observed: 15 s."):
        assert words in account


def test_a_probe_that_starts_late_was_not_silent_before(read):
    file = nwb_file({"name": "speed", "data": np.arange(100.0), "rate": 1.0})
    file.add_unit(spike_times=np.arange(60.1, 100, 0.5))
    assert read(file, "units", variables=("speed",), bin_seconds=1)[0].activity.tolist() == [[2]] * 40


def test_trials_that_lack_an_end_overlap_or_are_out_of_order(read):
    file = nwb_file(DFF)
    file.add_trial_column("choice", "")
    for start, stop, choice in [(20, 32, "R"), (0, 10, "L"), (12, np.nan, "L"), (30, 35, "nil")]:
        file.add_trial(float(start), float(stop), choice=choice)
    samples, account = read(file, trials="trials", variables=("trials.choice",))
    assert list(samples.rows) == [*range(10), *range(20, 35)]
    assert list(samples.variables["trials.choice"]) == [0] * 10 + [1] * 10 + [2] * 5
    for words in ("outside any trial: 15.", "a later stop: 1.", "cut short by the next: 1.", "3 labels"):
        assert words in account


def test_each_series_is_read_between_its_stamps_as_it_says(read):
    stamps = {"data": [1.0, 5.0, 0.0, 3.0], "timestamps": [0.0, 20.0, 20.1, 40.0]}
    kinds = ("step", "continuous", "instantaneous")
    file = nwb_file(DFF, *({"name": kind, "continuity": kind} | stamps for kind in kinds))
    file.add_stimulus(IntervalSeries(name="light", data=[1, -1], timestamps=[4.5, 9.5]))
    found = read(file, variables=(*kinds, "light"))[0].variables
    np.testing.assert_array_equal(found["step"], [1] * 20 + [5] + [0] * 19)
    np.testing.assert_allclose(found["continuous"], np.interp(SECONDS, stamps["timestamps"], stamps["data"]))
    assert list(np.flatnonzero(found["instantaneous"])) == [0, 20]
    assert list(np.flatnonzero(found["light"])) == [5, 6, 7, 8, 9]


def test_conversions_angles_and_stamps_that_are_nan(read):
    stamps = np.where(SECONDS == 7, np.nan, SECONDS)
    file = nwb_file(
        {"name": "dff", "data": DFF["data"], "timestamps": np.where(SECONDS == 9, np.nan, SECONDS)},
        {"name": "x", "data": SECONDS, "timestamps": stamps, "conversion": np.nan},
        {"name": "y", "data": SECONDS.astype(np.int16), "rate": 1.0, "conversion": 0.5, "offset": 3.0},
    )
    heading = SpatialSeries(name="heading", data=4 * SECONDS, reference_frame="", unit="degrees", rate=1.0)
    file.create_processing_module("behavior", "").add(CompassDirection(heading))
    samples, account = read(file, variables=("x", "y", "heading"))
    kept = np.delete(SECONDS, [7, 9])
    np.testing.assert_allclose(
        list(samples.variables.values()), [kept, kept / 2 + 3, np.radians(4 * kept)], atol=1e-9
    )
    assert samples.angles == ["heading"]
    for words in ("Samples dropped for having no time stamp: 1.", "far from any time stamp of x: 1."):
        assert words in account


def test_two_series_of_one_name_and_a_broken_part(read, tmp_path):
    file = nwb_file(DFF, {"name": "x", "data": SECONDS, "rate": 1.0}, DFF | {"name": "broken"})
    file.add_stimulus(TimeSeries(name="x", data=-SECONDS, unit="", rate=1.0))
    with pytest.raises(InputError, match="Give the whole name"):
        read(file, variables=("x",))
    with h5py.File(tmp_path / "a.nwb", "a") as raw:
        raw["acquisition/broken"].attrs["neurodata_type"] = "FromAnotherLab"
        raw["acquisition/lost"] = h5py.ExternalLink("moved.nwb", "/movie")
        raw["acquisition/broken"].create_dataset("movie", (10**6, 999, 999), "f4", chunks=True)
    np.testing.assert_array_equal(
        read(None, variables=("acquisition/x",))[0].variables["acquisition/x"], SECONDS
    )


def test_planes_are_joined_on_one_clock_without_rejected_rois(read):
    file = nwb_file({"name": "other", "data": SECONDS[1:], "rate": 1.0, "starting_time": 1.4})
    rois = mock_PlaneSegmentation(n_rois=3, nwbfile=file)
    rois.add_column("iscell", "", data=np.array([[1, 0.9], [1, 0.8], [0, 0.1]]))
    region = rois.create_roi_table_region("", region=[2, 0])
    mock_RoiResponseSeries(name="dff", data=DFF["data"], rate=1.0, rois=region, nwbfile=file)
    samples, account = read(file, "dff,other")
    np.testing.assert_array_equal(samples.activity, np.c_[-SECONDS, SECONDS][1:])
    assert "rejected or noise: 1." in account


def test_a_stray_spike_cannot_ask_for_endless_bins(read):
    file = nwb_file()
    file.add_unit(spike_times=[0.0, 1e12])
    with pytest.raises(InputError, match="the limit"):
        read(file, "units")


TIMES = st.lists(st.integers(0, 400), min_size=1, max_size=30).map(lambda ticks: np.sort(ticks) / 8)


@given(TIMES, TIMES, st.sampled_from([0, 1.7e9]))
def test_counting_and_aligning_follow_their_plain_forms(own, times, origin):
    counts, middles = clocks.count_spikes("", [origin + own, own[:0]], origin + np.array([[0, 51.5]]), 1)
    np.testing.assert_array_equal(counts.T, [np.bincount(own.astype(int), minlength=51), np.zeros(51)])
    np.testing.assert_array_equal(middles - origin, np.arange(51) + 0.5)
    before = clocks.rows_at(origin + own, origin + times, mode="before")
    np.testing.assert_array_equal(before, np.searchsorted(own, times, "right") - 1)
    closest = own[clocks.rows_at(origin + own, origin + times)]
    np.testing.assert_array_equal(abs(closest - times), abs(own[:, None] - times).min(0))
    inside = clocks.containing(origin + own[:-1], origin + own[1:], origin + times)
    np.testing.assert_array_equal(inside, np.where(times < own[-1], before, -1))


def test_a_table_of_events_and_intervals_as_trials(read):
    file = nwb_file(DFF)
    licks = file.create_events_table(name="licks", description="")
    for seconds in (3.1, 30.0, 2.9):
        licks.add_row(timestamp=seconds)
    file.add_stimulus(IntervalSeries(name="laps", data=[1, -1, 1, -1], timestamps=[0.5, 15.5, 19.5, 35.5]))
    samples, _ = read(file, trials="laps", variables=("licks",))
    assert list(np.bincount(samples.trial)) == [15, 16]
    assert list(samples.rows.repeat(samples.variables["licks"].astype(int))) == [3, 3, 30]
