"""Each analysis after Nieh et al. finds a planted answer, and nothing once that is shuffled away."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuro_repro import Results
from neuro_repro.analyses.evidence_weights import EvidenceWeights
from neuro_repro.errors import InputError
from neuro_repro.measures.accumulation import choice_sequences, evidence_weights, joint_fields
from neuro_repro.recording.format import Recording

STEPS = 40


def session(seed, trials=200):
    random = np.random.default_rng(seed)
    towers = random.choice([-1, 0, 0, 1], (trials, STEPS))
    towers[:, 0] = 0
    trial, position = np.indices(towers.shape).reshape(2, -1)
    return random, towers, trial, position * 5.0, towers.cumsum(1).ravel()


def bump(values, centres, width):
    return np.exp(-(((values[:, None] - centres) / width) ** 2))


def test_early_towers_that_count_double_are_found():
    random, towers, trial, position, evidence = session(0, 4000)
    log_odds = towers[:, :20].sum(1) + 0.5 * towers[:, 20:].sum(1)
    is_right = random.random(len(towers)) < 1 / (1 + np.exp(-log_odds))
    assert evidence_weights(trial, position, evidence, is_right[trial], 2)[0] == pytest.approx(
        [1, 0.5], abs=0.08
    )
    shuffled, errors = evidence_weights(trial, position, evidence, random.permutation(is_right)[trial], 2)
    assert shuffled == pytest.approx([0, 0], abs=0.03)
    assert errors == pytest.approx(
        1 / np.sqrt(4000 * 0.25 * 10), rel=0.1
    )  # trials x p(1 - p) x the gain's variance
    assert np.isnan(evidence_weights(trial, position, evidence, np.ones(len(trial), bool), 2)).all()


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_a_planted_sequence_is_found_with_its_sides_and_order(seed):
    random, towers, trial, position, _ = session(seed)
    is_right, centres, sides = towers.sum(1) > 0, np.linspace(10, 190, 20), np.arange(20) % 2
    fields = bump(position, centres, 10)
    # Twenty units of a sequence, twenty place cells, sixty of noise, and one that is constant.
    activity = np.hstack([fields * (is_right[trial, None] == sides), fields, np.zeros((len(trial), 60))])
    activity = np.column_stack([activity + random.normal(0, 0.3, activity.shape), np.full(len(trial), 0.1)])
    found = choice_sequences(activity, trial, position, is_right[trial], 20)
    assert found.is_selective[:20].all()
    assert found.is_selective[20:].sum() <= 4  # of 81, at a level of 1%
    assert found.side[:20].tolist() == sides.tolist()
    assert abs(found.peak[:, :20] * 9.75 + 5 - centres).max() < 15
    assert (
        choice_sequences(
            activity, trial, position, random.permutation(is_right)[trial], 20
        ).is_selective.sum()
        <= 2
    )


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_joint_fields_are_told_from_fields_of_one_variable(seed):
    random, _, trial, position, evidence = session(seed)
    by_position, by_evidence = (
        bump(position, np.linspace(80, 170, 10), 30),
        bump(evidence, np.tile([-2, 2], 5), 3),
    )
    activity = np.hstack([by_position * by_evidence, by_position, by_evidence, 0 * by_evidence])
    activity[:, :-1] += random.normal(0, 0.2, (len(trial), 39))
    found = joint_fields(activity, trial, position, evidence, 10)
    assert found.is_joint.tolist() == [True] * 10 + [False] * 30
    assert (found.explained["position"][10:20] > 0.5).all()
    assert not joint_fields(random.permutation(activity), trial, position, evidence, 10).is_joint.any()


@pytest.mark.parametrize("noise", ["rare events", "slow drift"])
def test_unrelated_activity_passes_no_more_often_than_the_level(noise):
    random, towers, trial, position, _ = session(1, 100)
    if noise == "rare events":
        activity = random.exponential(size=(len(trial), 600)) * (random.random((len(trial), 600)) < 0.01)
    else:
        activity = random.normal(size=(100, STEPS, 600)).cumsum(1).reshape(len(trial), -1)
    assert (
        choice_sequences(activity, trial, position, (towers.sum(1) > 0)[trial], 20).is_selective.mean() < 0.02
    )


@pytest.mark.parametrize(
    ("codes", "expected"),
    [([-1, 0, 1], [False, True]), ([0, np.nan, 1], [False, True]), ([2, 1, 1], [True, False, False])],
)
def test_choices_in_any_two_codes(codes, expected):
    variables = {"position": np.zeros(3), "evidence": np.zeros(3), "choice": np.array(codes)}
    tidied = EvidenceWeights().tidied(Recording(np.zeros((3, 1)), np.array([7, 9, 12]), variables))
    assert (tidied.variables["choice"].tolist(), tidied.trial.tolist()) == (
        expected,
        list(range(len(expected))),
    )
    with pytest.raises(InputError, match="two codes"):
        EvidenceWeights().tidied(
            Recording(np.zeros((3, 1)), np.arange(3), variables | {"choice": np.arange(3)})
        )


def test_the_command_on_an_animals_file(tmp_path, command):
    random, towers, trial, position, evidence = session(0, 60)
    is_right = (towers[:, :20].sum(1) > 0)[trial]
    activity = random.normal(0, 0.1, (len(trial), 4))
    activity[:, 0] += bump(position, np.array([150]), 20)[:, 0] * is_right
    sides = np.where(is_right, "right", "left")
    np.savez(tmp_path / "mouse.npz", activity=activity, trial=trial, y=position, towers=evidence, side=sides)
    command("accumulation", tmp_path / "mouse.npz", "--variables", "y,towers,side", "--out", tmp_path / "out")
    results = Results(tmp_path / "out")
    assert results.table("choice_sequences.csv")["selective"].tolist() == [0.25]
    assert results.table("evidence_weights.csv")["early_minus_late"][0] > 0.5
    assert "Read 2,400 samples of 4 units in 60 trials" in results.report.read_text()
    wrong = command(
        "accumulation",
        tmp_path / "mouse.npz",
        "--variables",
        "side,y,towers",
        "--out",
        tmp_path / "out",
        code=2,
    )
    assert "Is the order right?" in wrong.stderr


def test_sharp_and_quiet_fields_of_one_variable_are_not_joint():
    random, _, trial, position, evidence = session(2)
    fields = [bump(evidence, np.arange(-6, 7, 2), width) for width in (1, 2)] + [
        bump(position, np.arange(0, 200, 10), 8)
    ]
    activity = np.column_stack([*fields, np.sign(evidence)])
    assert not joint_fields(
        activity + random.normal(0, 0.05, activity.shape), trial, position, evidence, 10
    ).is_joint.any()


def test_selectivity_is_undefined_for_an_agent_with_one_choice():
    random, _, trial, position, _ = session(0, 20)
    assert np.isnan(
        choice_sequences(random.random((len(trial), 2)), trial, position, trial < 0, 5).is_selective
    ).all()
