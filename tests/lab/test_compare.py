"""RSA and CKA on cases with known answers, and the export."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.stats import ortho_group, spearmanr

import neuro_repro
from neuro_repro import InputError, Recording
from neuro_repro.measures.conditions import Responses, shared_conditions
from neuro_repro.measures.samples import complete_samples
from neuro_repro.measures.similarity import compare_responses, similarities
from neuro_repro.recording.readers.load import load_recording
from neuro_repro.recording.readers.request import Request


@given(seed=st.integers(0, 99), conditions=st.integers(4, 12), units=st.integers(2, 9))
def test_the_measures_follow_their_textbook_forms(seed, conditions, units):
    random = np.random.default_rng(seed)
    first, second = random.normal(size=(conditions, units)), random.normal(size=(conditions, 5))
    x, y = first - first.mean(0), second - second.mean(0)
    cka = np.linalg.norm(y.T @ x) ** 2 / np.linalg.norm(x.T @ x) / np.linalg.norm(y.T @ y)
    rsa = spearmanr(pdist(x, "cosine"), pdist(y, "cosine")).statistic
    np.testing.assert_allclose(similarities(first, second), [rsa, cka], atol=1e-9)
    np.testing.assert_allclose(
        similarities(first, 3 * first @ ortho_group.rvs(units, random_state=seed) + 1), 1
    )


def place_cells(seed, tuned=1.0, trials=30):
    random, position = np.random.default_rng(seed), np.tile(np.arange(20.0), trials)
    fields = np.exp(-((position[:, None] - np.linspace(0, 19, 25)) ** 2) / 18)
    activity = (tuned * fields + random.normal(size=fields.shape)).astype(np.float32)
    return Recording(activity, np.arange(len(position)) // 20, {"position": position})


def compared(*recordings):
    samples = [complete_samples(r.activity, r.trial, r.variables) for r in recordings]
    conditions = shared_conditions(*samples[:2], 10)
    first, second, *rest = (
        Responses(s.activity, s.trial, conditions.of(s), len(conditions.table)) for s in samples
    )
    table = compare_responses(first, second, dict(zip(["first"], rest, strict=False)), 0)
    return table.set_index(["comparison", "measure"])


def test_a_shared_code_beats_both_controls_and_noise_does_not():
    table = compared(place_cells(0), place_cells(1), place_cells(2, tuned=0))
    assert (table.loc["observed", "p"] == 0.001).all()
    assert (table.loc["observed minus untrained first", "low"] > 0).all()
    assert (compared(place_cells(0), place_cells(2, tuned=0)).loc["observed", "p"] > 0.05).all()


def test_the_interval_is_about_as_wide_as_repeats_vary():
    def value(seed):
        means = (place_cells(s).activity.reshape(30, 10, 2, -1).mean((0, 2)) for s in (seed, seed + 100))
        return similarities(*means)[0]

    observed = compared(place_cells(0), place_cells(1)).loc["observed", "rsa"]
    assert 0.5 < (observed["high"] - observed["low"]) / 3.92 / np.std([value(seed) for seed in range(60)]) < 3


def test_states_shown_once_get_no_interval_and_a_twin_is_compared_where_it_went():
    first, second = (replace(place_cells(seed, trials=1), trial=np.arange(20)) for seed in (0, 1))
    assert compared(first, second).loc["observed", "low"].isna().all()
    whole = place_cells(0)
    twin = replace(
        whole,
        variables={"position": np.where(whole.variables["position"] < 8, whole.variables["position"], -5)},
    )
    np.testing.assert_allclose(
        compared(whole, place_cells(1), twin).loc["observed minus untrained first", "value"], 0, atol=1e-9
    )


def test_conditions_cover_only_the_shared_range():
    first, second = place_cells(0), place_cells(1)
    second.variables["position"][:] += 12
    samples = [complete_samples(r.activity, r.trial, r.variables) for r in (first, second)]
    conditions = shared_conditions(*samples, 10)
    assert conditions.table["position"].tolist() == list(range(12, 20))
    assert conditions.of(samples[0])[:20].tolist() == [-1] * 12 + list(range(8))


def test_files_with_their_own_names_and_missing_values(tmp_path):
    mouse = place_cells(1)
    mouse.activity[3, 0] = np.nan
    np.savez(
        tmp_path / "<b>.npz", activity=mouse.activity, Lap=mouse.trial, Where=mouse.variables["position"]
    )
    sides = place_cells(0), tmp_path / "<b>.npz"
    table = neuro_repro.compare(*sides, "position=Where", tmp_path / "out", trials="trial=Lap")
    assert set(table["comparison"]) == {"observed", "shuffled"}
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert all(
        words in report for words in ("1 samples were dropped", "no untrained control", "&lt;b&gt;.npz")
    )
    with pytest.raises(InputError, match=r"<b>\.npz: --variables: nothing is named 'position'"):
        neuro_repro.compare(*sides, "position", tmp_path / "out", trials="trial=Lap")
    assert (tmp_path / "out/report.html").exists()


def test_an_export_reads_back_whole_and_replaces_nothing(tmp_path):
    recording = place_cells(0, trials=3)
    recording.variables["late"] = recording.variables["position"] > 10
    neuro_repro.export_nwb(recording, tmp_path / "a.nwb", rate=15)
    back = load_recording(
        tmp_path / "a.nwb", Request("activity", "trials.trial", ("position", "late"))
    ).recording
    np.testing.assert_array_equal(back.activity, recording.activity)
    np.testing.assert_array_equal(back.trial, recording.trial)
    np.testing.assert_array_equal(list(back.variables.values()), list(recording.variables.values()))
    with pytest.raises(InputError, match="this file exists"):
        neuro_repro.export_nwb(recording, tmp_path / "a.nwb")


def test_a_newer_or_cut_recording_is_refused(tmp_path):
    np.savez(tmp_path / "a.npz", format=2)
    with pytest.raises(InputError, match="upgrade"):
        Recording.load(tmp_path / "a.npz")
    place_cells(0).save(tmp_path / "a.npz")
    (tmp_path / "a.npz").write_bytes((tmp_path / "a.npz").read_bytes()[:-50])
    with pytest.raises(InputError, match="not a whole"):
        neuro_repro.export_nwb(tmp_path / "a.npz", tmp_path / "a.nwb")
