"""Decides a claim from its tests."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata, wilcoxon

from neuro_repro.analysis.statistics import LEVEL, Floats, holm, mean_interval


class Sample(NamedTuple):
    values: Floats  # one for each seed
    expect_above: bool
    bound: float


def signed_rank_tests(samples: Sequence[Sample]) -> pd.DataFrame:
    """Two-sided Wilcoxon tests against each bound, with Holm's correction over all of them."""
    rows = []
    for values, expect_above, bound in samples:
        # Rounded, so that scores which are equal on paper tie.
        differences = np.round(values[np.isfinite(values)] - bound, 9)
        differences = differences[differences != 0]
        lean = np.sign(differences) @ rankdata(abs(differences))
        p = wilcoxon(differences).pvalue if len(differences) else 1.0
        rows.append({**mean_interval(values), "p": p, "as_claimed": bool(lean > 0) == expect_above})
    tests = pd.DataFrame(rows)
    return tests.assign(p_holm=holm(tests["p"]))


def verdict(tests: pd.DataFrame) -> str:
    significant = tests["p_holm"] < LEVEL
    if (significant & ~tests["as_claimed"]).any():
        return "not reproduced"
    return "reproduced" if significant.all() else "inconclusive"
