"""Intervals, tests and verdicts: against SciPy, on paper, and on simulated scores."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from neuro_repro.measures.claims import decide, decide_by_every_seed, deciding_test
from neuro_repro.measures.learning import time_to_criterion
from neuro_repro.measures.statistics import SHARE, Sample, estimate, mean_interval, seeds_to_decide

randoms = st.integers(0, 1000).map(np.random.default_rng)
EXPERIMENTS = 4000
SEEDS = (4, 6, 8, 15, 30, 45)
# How a seed's score comes about, and its range.
SCORES = {
    "spread": (lambda random, size: random.beta(5, 3, size), SHARE),
    "ties at 1": (
        lambda random, size: np.where(random.random(size) < 0.7, 1, random.integers(10, size=size) / 10),
        SHARE,
    ),
    "all or nothing": (lambda random, size: (random.random(size) < 0.9) * 1.0, SHARE),
    "a lesser goal": (lambda random, size: np.where(random.random(size) < 0.6, 0.1, 1), SHARE),
    "censored": (lambda random, size: np.minimum(4 + random.gamma(2, 40, size), 100), (4, 100)),
    "mostly censored": (lambda random, size: np.minimum(4 + random.gamma(2, 100, size), 100), (4, 100)),
}


@given(random=randoms, count=st.integers(2, 50))
def test_without_a_range_it_is_students_and_welchs_test(random, count):
    first, second = random.normal(size=count), random.normal(1, 3, size=count + 3)
    for found, test in (
        (estimate(Sample.of([np.nan, *first]), bound=0.2), stats.ttest_1samp(first, 0.2)),
        (estimate(Sample.of(first), Sample.of(second)), stats.ttest_ind(first, second, equal_var=False)),
        (
            estimate(Sample.contrast(np.column_stack([first, second[3:]]), [1, -1])),
            stats.ttest_rel(first, second[3:]),
        ),
    ):
        assert (found["low"], found["high"], found["p"]) == pytest.approx(
            (*test.confidence_interval(), test.pvalue), abs=1e-5
        )
        assert found["seeds"] == count


def test_one_seed_has_no_interval_and_none_no_mean():
    found = mean_interval([[3.0, np.nan]])
    np.testing.assert_array_equal(
        [found["mean"], found["low"], found["seeds"]], [[3, np.nan], [np.nan] * 2, [1, 0]]
    )


@pytest.mark.parametrize(("ones", "seeds"), [(1, 8), (8, 8), (0, 15), (42, 45)])
def test_scores_of_0_and_1_get_about_the_exact_binomial_interval(ones, seeds):
    found = mean_interval(np.arange(seeds) < ones, SHARE)
    assert (found["low"], found["high"]) == pytest.approx(
        tuple(stats.binomtest(ones, seeds).proportion_ci()), abs=0.04
    )


@given(
    scores=st.lists(st.sampled_from([0, 0.1, 0.3, 0.9, 1, 1]), min_size=4, max_size=20),
    bound=st.floats(0.01, 0.99),
)
def test_an_interval_stays_in_range_and_agrees_with_its_p(scores, bound):
    pairs = np.reshape(scores[: len(scores) // 2 * 2], (-1, 2))
    halves = (Sample.of(half, SHARE) for half in pairs.T)
    for found, least in (
        (estimate(Sample.of(scores, SHARE), bound=bound), 0),
        (estimate(Sample.contrast(pairs, [1, -1], SHARE), bound=bound), -1),
        (estimate(*halves, bound=bound), -1),
    ):
        assert least <= found["low"] <= found["mean"] <= found["high"] <= 1
        assert (found["p"] < 0.05) == (not found["low"] <= bound <= found["high"])


def test_equal_means_over_a_sweep_are_guarded_like_equal_scores():
    pooled = Sample.contrast(np.tile([1, 0.9], (6, 1)), [0.5, 0.5], SHARE)
    assert estimate(pooled) == estimate(Sample.of([0.95] * 6, SHARE))


def test_what_is_zero_on_paper_is_zero_and_tiny_measures_stay():
    assert (
        estimate(Sample.contrast(np.array([[0.1 + 0.2, 0.3], [0.3, 0.2], [0.7, 0.8]]), [1, -1]))["mean"] == 0
    )
    assert mean_interval([1e-20, 3e-20])["mean"] == pytest.approx(2e-20, rel=1e-9, abs=0)


@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize("seeds", SEEDS)
def test_without_a_true_difference_claims_rarely_pass_and_intervals_cover(kind, seeds):
    (draw, within), random = SCORES[kind], np.random.default_rng(seeds)
    scores, truth = draw(random, (seeds, EXPERIMENTS, 2)), draw(random, 10**6).mean()
    first, second = (Sample.of(scores[..., side], within) for side in (0, 1))
    for found, true in (
        (estimate(Sample.contrast(scores, [1, -1], within)), 0),
        (estimate(first, second), 0),
        (estimate(first), truth),
    ):
        above, below = np.mean(found["low"] > true), np.mean(found["high"] < true)
        assert max(above, below) <= 0.06
        assert 1 - above - below >= 0.92


@pytest.mark.parametrize("seeds", SEEDS)
def test_a_true_effect_hidden_by_ties_is_rarely_denied(seeds):
    scores = np.random.default_rng(seeds).random((seeds, EXPERIMENTS, 2)) < [0.97, 0.79]
    assert np.mean(estimate(Sample.contrast(scores * 1.0, [1, -1], SHARE))["high"] < 0.18) <= 0.05


@pytest.mark.parametrize(
    ("shift", "expect_above", "smallest_effect", "verdict"),
    [
        (2, True, 0, "reproduced"),
        (2, True, 2.5, "reproduced"),
        (2, True, 4, "not reproduced"),
        (-2, False, 1, "reproduced"),
        (-2, True, 0, "not reproduced"),
        (0, True, 0, "inconclusive"),
        (0, True, 0.5, "inconclusive"),
        (0, True, 1, "not reproduced"),
        (0, False, 1, "not reproduced"),
    ],
)
def test_verdicts(shift, expect_above, smallest_effect, verdict):
    sample = Sample.of(10 + shift + np.tile([-1, 1], 4))  # The interval is 0.89 each way.
    assert decide(sample, None, expect_above, 10, smallest_effect)["verdict"] == verdict


def test_every_seed_needs_five_and_a_real_difference():
    def verdict(values, ties_hold=True):
        return decide_by_every_seed(Sample.of(values), True, 0, ties_hold)["verdict"]

    assert [verdict([1] * 4), verdict([1] * 4 + [-1]), verdict([-1] * 4)] == ["inconclusive"] * 3
    assert verdict([1, 1, 1, 1, 0]) == "reproduced"
    assert verdict([-1] * 5) == verdict([0] * 5, ties_hold=False) == "not reproduced"


def test_the_worst_test_decides():
    passed, failed = {"verdict": "reproduced"}, {"verdict": "not reproduced"}
    near, far = ({"verdict": "inconclusive", "seeds_needed": seeds} for seeds in (10, 90))
    assert [deciding_test(tests) for tests in ([passed, passed], [passed, near, far], [far, failed])] == [
        0,
        2,
        1,
    ]


def test_the_seeds_that_are_advised_do_decide():
    pilot = 0.4 + stats.zscore(np.arange(8), ddof=1)
    seeds = int(seeds_to_decide(Sample.of(pilot), None, 0))
    repeats = np.random.default_rng(0).normal(0.4, 1, (seeds, EXPERIMENTS))
    assert np.mean(estimate(Sample.of(repeats))["low"] > 0) == pytest.approx(0.8, abs=0.04)


def test_equal_seeds_prove_no_mean_but_a_repeated_difference_counts():
    assert mean_interval([0.1] * 8, SHARE)["high"] > 0.4
    assert np.isnan(mean_interval([3.0] * 8)["low"])
    few, many = (
        estimate(Sample.contrast(np.tile([4.0, 8], (seeds, 1)), [1, -1], (1, 150))) for seeds in (4, 6)
    )
    assert few["high"] > 0 > many["high"]


def test_the_advice_allows_for_the_guard():
    seeds = int(seeds_to_decide(Sample.of([1] * 8, SHARE), None, 0.9))
    assert mean_interval([1] * (seeds - 3), SHARE)["low"] < 0.9 < mean_interval([1] * seeds, SHARE)["low"]


def test_the_criterion_needs_a_full_trailing_window():
    scores = np.array([[1] * 3 + [0] * 12 + [1] * 10, [1] * 25, [0] * 23 + [1] * 2], float)
    times, reached = time_to_criterion(scores, np.arange(25), 5, 0.9)
    assert (times.tolist(), reached.tolist()) == ([19, 4, 24], [1, 1, 0])
    assert [values.tolist() for values in time_to_criterion(scores[1:2, :3], np.arange(3), 5, 0.9)] == [
        [2],
        [0],
    ]


def test_the_mean_time_is_kaplan_meiers_restricted_mean():
    scores = (np.arange(20) >= np.array([3, 7, 7, 12, 30, 40])[:, None]) * 1.0
    times, reached = time_to_criterion(scores, np.arange(20), 1, 0.9)
    survival = stats.ecdf(stats.CensoredData.right_censored(times, reached == 0)).sf
    assert times.mean() == pytest.approx(survival.evaluate(np.arange(19)).sum())
