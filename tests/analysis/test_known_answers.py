"""The arithmetic behind the published measures of cortex and of manifolds, on cases worked out by hand."""

import numpy as np
import pandas as pd
import pytest

from neuro_repro.analyses.selectivity import grating_selectivity
from neuro_repro.measures.manifold_summary import accumulation_measures, first_paths, linear_r, score_measures
from neuro_repro.measures.tuning import preference_changes, selective_shares
from neuro_repro.recording.format import Recording
from neuro_repro.tasks.corridor.task import Corridor

NAMES = ("evidence", "position", "luminance")


def test_a_preference_falls_by_what_the_preferred_loses_and_the_other_gains():
    before, after = np.array([[[1, 1, 1], [0, 0, 0.1]], [[1, 0.9, 0.7], [0, 0, 0.3]]])
    np.testing.assert_allclose(preference_changes(before, after), [0, -0.1, -0.5])


def test_units_are_selective_only_beyond_the_threshold():
    vertical, angled = selective_shares(np.array([[2, 1, 0, -1.5], [2, 3, 1.1, -1]]), 1)
    assert (vertical.tolist(), angled.tolist()) == ([0.25, 0.75], [0.25, 0])


@pytest.mark.parametrize("has_last_frame", [True, False])
def test_selectivity_counts_the_approach_once_and_no_frame_after_the_ending(has_last_frame):
    variables = Corridor(approach=2, grating=4).mdp(0).variables
    # Two frames of approach, four of a grating and the one after the ending; vertical, then angled.
    activity = np.float32([0, 0, 4, 4, 4, 8, 99, 0, 0, 0, 0, 0, 0, 99])[:, None]
    recording = Recording(activity, np.arange(14), variables)
    if not has_last_frame:  # as in format 1
        recording = recording.where(~variables["ended"])
        del recording.variables["ended"]
    # The first three frames differ by 4. The ten that count have a mean of 2 and a mean square of 11.2.
    assert grating_selectivity(recording) == pytest.approx([4 / np.sqrt(11.2 - 4)])


def test_scores_are_read_from_mind_and_the_gaussian_process():
    reconstruction = pd.DataFrame(
        [("mind", 1, 0.2, 9), ("mind", 3, 0.6, 3), ("mind", 7, 0.8, 1), ("pca", 3, 0.1, 50)],
        columns=["method", "dims", "r", "mse"],
    )
    cases = [
        ("mind", 3, "gp", 0.5),
        ("mind", 7, "gp", 0.6),
        ("mind", 3, "linear", 0.1),
        ("full", 9, "gp", 0.9),
    ]
    decoding = pd.DataFrame(cases, columns=["method", "dims", "decoder", "r"]).assign(variable="speed")
    expected = {"index_ratio": 0.75, "error_drop": 0.75, "speed_r": 0.5, "full_speed_r": 0.9}
    assert score_measures(reconstruction, decoding) == pytest.approx(expected)


def test_the_contrasts_of_a_fan():
    """Two trials run along x and part along y, four times as far at their end as at their start."""
    position = np.tile([0.0, 10, 80, 90], 3)
    evidence = np.array([1, 1, 4, 4, -1, -1, -4, -4, 9, 9, 9, 9])
    steps = pd.DataFrame({"trial": np.repeat([0, 1, 2], 4), "position": position, "evidence": evidence})
    steps = steps.assign(x=position, y=evidence, z=0)
    scores = dict(
        zip(
            [f"{part}{n}_r" for part in ("", "full_") for n in NAMES],
            [0.8, 0.9, 0.5, 0.9, 1, 0.95],
            strict=True,
        )
    )
    assert accumulation_measures(scores, steps, 100) == pytest.approx(
        {
            "luminance_gap": 0.3,
            "full_luminance_gain": 0.45,
            "evidence_last": -0.3,
            "off_perpendicular": 0,
            "gradient_rank": 1,
            "path_split": 4,  # The last trial may be cut short, and does not count.
        },
        abs=0.08,  # Rounding breaks the ties among ranks.
    )


def test_linear_decoding_is_scored_in_held_out_samples():
    points, held_out = np.arange(40.0)[:, None], np.arange(40) >= 30
    values = np.column_stack([points, np.where(held_out[:, None], -points, points)])
    assert linear_r(points, values, held_out) == pytest.approx(0, abs=1e-9)  # the mean of 1 and -1


def test_paths_are_of_the_first_whole_trials_with_each_choice():
    steps = pd.DataFrame({"trial": range(8), "choice": [1, 0, 1, 1, 1, -1, 1, -1]})
    assert first_paths(steps)["trial"].tolist() == [0, 2, 3, 5]
