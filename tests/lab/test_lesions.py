import numpy as np
import pandas as pd
import pytest
from support import phase, towers_phase

from neuro_repro.analyses.lesion import Lesion
from neuro_repro.errors import InputError
from neuro_repro.recording.controls import silenced, untrained_twin
from neuro_repro.recording.format import Recording
from neuro_repro.recording.record import record
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.load import load_experiment


def agent(settings):
    return untrained_twin(Checkpoint({}, settings, 0))


@pytest.mark.parametrize(
    ("settings", "layer"),
    [
        (phase(), "latent"),
        (phase(), "encoder.conv2"),
        (towers_phase(), "core"),
        (towers_phase(), "actor.output"),
    ],
)
def test_silenced_units_give_zero_and_the_others_go_on(settings, layer):
    intact, width = agent(settings), settings.layers[layer][1].outputs
    before, after = (
        record(checkpoint, [layer], 5, 0)[layer].activity.reshape(5, width, -1)
        for checkpoint in (intact, silenced(intact, layer, [0, 2]))
    )
    assert before[:, [0, 2]].any()
    assert not after[:, [0, 2]].any()
    np.testing.assert_array_equal(after[0, 1], before[0, 1])


@pytest.mark.parametrize(("rank_by", "first"), [("variance", 1), ("information", 2), ("evidence", 3)])
def test_rankings(rank_by, first):
    evidence = np.arange(4.0)
    activity = np.column_stack([np.ones(4), [9, 20, 20, 10], [0, 1, 0, 0], 5 - evidence / 10])
    variables = {"evidence": evidence, "row": evidence, "column": 0 * evidence}
    order = Lesion(rank_by=rank_by).ranked(Recording(activity, evidence, variables), 4)
    assert (order[0], order[-1]) == (first, 0)


def test_a_channel_that_follows_the_agent_across_the_image_varies():
    follows, drifts = np.eye(4), np.arange(4)[:, None] * np.full(4, 0.01)
    assert Lesion().ranked(Recording(np.hstack([drifts, follows]), np.arange(4), {}), 2).tolist() == [1, 0]


def test_each_size_has_its_random_controls(tmp_path):
    Lesion(counts=[3, 1], controls=2, episodes=5).probe(agent(phase()), tmp_path / "lesions.csv")
    lesions = pd.read_csv(tmp_path / "lesions.csv", dtype={"units": str}, keep_default_na=False)
    assert (
        lesions["silenced"].tolist()
        == lesions["units"].str.split().map(len).tolist()
        == [0, 1, 1, 1, 3, 3, 3]
    )
    assert lesions["random"].tolist() == [False, False, True, True, False, True, True]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("units: [10]", "has 10 units"),
        ("units: [1], counts: [2]", "without a ranking"),
        ("layer: encoder.pool1", "has no weights"),
        ("layer: prediction", "no part in acting"),
        ("rank_by: evidence", "needs the variable `evidence`, which `ring` lacks"),
        ("layer: core", "there is no layer `core`"),
    ],
)
def test_mistakes(tmp_path, options, words):
    (tmp_path / "spec.yaml").write_text(
        "name: a\nagent: {kind: dqn}\nenv: {kind: ring}\nphases: [{name: a, episodes: 1}]\n"
        f"analyses: [{{kind: lesion, {options}}}]"
    )
    with pytest.raises(InputError, match=f"line 5: .*{words}"):
        load_experiment(tmp_path / "spec.yaml")
