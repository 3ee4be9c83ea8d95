"""RSA and CKA on cases with known answers, and the export."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.stats import ortho_group, spearmanr, zscore

import neuro_repro
from neuro_repro import InputError, Recording
from neuro_repro.measures.conditions import Responses, shared_conditions
from neuro_repro.measures.matching import matched
from neuro_repro.measures.samples import complete_samples
from neuro_repro.measures.similarity import PARTIAL, Task, compare_responses, similarities, split_half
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
    own = samples[0].trial, conditions.of(samples[0]), len(conditions.table)
    task = Task([Responses(samples[0].code(name), *own).means() for name in samples[0].variables])
    table = compare_responses(first, second, dict(zip(["first"], rest, strict=False)), task, 0)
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
    assert set(table["comparison"]) > {"observed", "shuffled", "task variables", "noise ceiling"}
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert all(
        words in report for words in ("value of the activity: 1.", "no untrained control", "&lt;b&gt;.npz")
    )
    with pytest.raises(InputError, match=r"<b>\.npz: --variables: nothing is named 'position'"):
        neuro_repro.compare(*sides, "position", tmp_path / "out", trials="trial=Lap")
    assert (tmp_path / "out/report.html").exists()


def test_rsa_and_the_halves_agree_with_rsatoolbox():
    from rsatoolbox.data import Dataset
    from rsatoolbox.inference import boot_noise_ceiling
    from rsatoolbox.rdm import calc_rdm, compare, concat

    def rdm_of(recording, rows=...):
        activity, bins = (
            zscore(recording.activity.astype(float))[rows],
            recording.variables["position"][rows] // 2,
        )
        dataset = Dataset(activity - activity.mean(0), obs_descriptors={"bin": bins})
        squares = calc_rdm(dataset, "euclidean", "bin").get_matrices()[0]
        # It has no cosine distance. The squared one of unit vectors is twice that.
        lengths = np.sqrt(squares.mean(0) - squares.mean() / 2)
        scaled = Dataset(
            dataset.measurements / lengths[bins.astype(int), None], obs_descriptors={"bin": bins}
        )
        return calc_rdm(scaled, "euclidean", "bin")

    first, second = place_cells(0), place_cells(1, tuned=0.5)
    table = compared(first, second).xs("rsa", level="measure")["value"]
    assert table["observed"] == pytest.approx(compare(rdm_of(first), rdm_of(second), "spearman").item())

    def their_reliability(half):
        halves = concat([rdm_of(second, half[second.trial]), rdm_of(second, ~half[second.trial])])
        halves.rdm_descriptors["index"] = [0, 1]
        return boot_noise_ceiling(halves, "spearman")[0]

    splits = [np.random.default_rng(seed).permutation(30) < 15 for seed in range(30)]
    theirs = [their_reliability(half) for half in splits]
    ours = Responses(second.activity, second.trial, second.variables["position"].astype(int) // 2, 10)
    np.testing.assert_allclose([split_half(ours, half)[0] for half in splits], theirs)
    r = np.mean(theirs)
    assert table["noise ceiling"] == pytest.approx(np.sqrt(2 * r / (1 + r)), abs=0.02)


def population(seed, code, noise=1.0, trials=40):
    """Units that mix `code(position, evidence)`, over a grid that each trial covers."""
    position, evidence = np.tile(np.indices((6, 6)).reshape(2, -1), trials).astype(float)
    random, signal = np.random.default_rng(seed), zscore(code(position, evidence))
    activity = signal @ random.normal(size=(signal.shape[1], 60)) / np.sqrt(signal.shape[1])
    activity += random.normal(0, noise, activity.shape)
    return Recording(activity, np.arange(len(position)) // 36, {"position": position, "evidence": evidence})


def plain(position, evidence):
    return np.c_[position, evidence]


def chequered(position, evidence):
    return np.c_[position, evidence, (position + evidence) % 2]


def test_only_a_code_beyond_the_variables_survives_partialling_them_out():
    linear, special = (compared(population(0, code), population(1, code)) for code in (plain, chequered))
    assert (linear.loc["observed", "value"] > 0.9).all()
    assert (linear.loc[PARTIAL, "low"] < 0.2).all()
    assert (special.loc[PARTIAL, "low"] > 0.5).all()
    assert (special.loc["observed minus task variables", "low"] > 0).all()
    just = population(0, plain)
    table = compared(replace(just, activity=plain(**just.variables)), population(1, chequered))["value"]
    np.testing.assert_allclose(table["task variables"], table["observed"])
    assert (table[PARTIAL] == 0).all()


@pytest.mark.parametrize("noise", [3, 8])
def test_the_noiseless_pattern_reaches_about_the_ceiling(noise):
    table = compared(population(1, chequered, 0), population(1, chequered, noise)).xs("rsa", level="measure")
    assert table.loc["observed", "value"] == pytest.approx(table.loc["noise ceiling", "value"], abs=0.07)


def side(values, labels=(), angles=()):
    values = np.resize(values, 200)
    samples = complete_samples(np.ones((200, 1)), np.zeros(200), {"x": values})
    return replace(samples, labels={"x": labels} if labels else {}, angles=angles)


TRACK = np.linspace(0, 100, 200)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (side(TRACK / 100), side(TRACK), "from 0 to 1 in the first recording, and from 0 to 100"),
        (side(TRACK), side(TRACK - 50), "from the same zero"),
        (side([-1, 1]), side([0, 1], ("left", "right")), "-1, 1 in the first recording, and as left, right"),
        (side([-1, 0, 1]), side([0, 1]), "-1, 0, 1 in the first"),
        (side(range(8)), side(range(1, 9)), "same codes"),
        (side([0, 1], ("L", "R")), side([0, 1], ("left", "right")), "same codes"),
        (side(TRACK / 50, angles=["x"]), side(TRACK / 50), "an angle in only one"),
    ],
)
def test_sides_whose_variables_differ_are_refused(first, second, message):
    with pytest.raises(InputError, match=message):
        matched([first, second])


def test_labels_match_by_name_and_codes_whatever_their_precision():
    first, second = matched([side([0, 1], ("L", "R")), side([0, 1, 2], ("L", "N", "R"))])
    assert list(first.variables["x"][:2]) == [0, 2]
    assert list(
        shared_conditions(*matched([side(range(12), tuple("abcdefghijkl"))] * 2), 2).table["x"]
    ) == list("abcdefghijkl")
    first, second = matched([side([0.1, 0.7]), side(np.float32([0.1, 0.7]))])
    np.testing.assert_array_equal(first.variables["x"], second.variables["x"])


def test_a_file_without_trials_and_with_its_angles_elsewhere_in_degrees(tmp_path):
    agent, mouse = place_cells(0), place_cells(1)
    agent.variables["position"][:] *= np.pi / 10
    np.save(tmp_path / "traces.npy", mouse.activity)
    np.savetxt(tmp_path / "task.csv", 18 * mouse.variables["position"], header="Heading")
    options = {"variables_from": tmp_path / "task.csv", "angles": "position"}
    table = neuro_repro.compare(
        agent, tmp_path / "traces.npy", "position=Heading", tmp_path / "out", **options
    )
    assert table["value"][0] > 0.9
    assert table["high"].max() <= 1
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "600 samples of 25 units in 20 blocks of time" in report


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
