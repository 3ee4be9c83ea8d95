"""Decides a claim from its tests."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu, rankdata, ttest_ind, wilcoxon

from neuro_repro.analysis.statistics import LEVEL, Floats, holm, mean_interval


class Sample(NamedTuple):
    values: Floats  # one for each seed
    expect_above: bool
    bound: float
    unpaired_control: Floats | None = None
    every_seed: bool = False


def signed_rank(differences: Floats) -> tuple[float, bool]:
    """The two-sided Wilcoxon p against 0, and whether the ranks lean above it."""
    # Rounded, so that scores which are equal on paper tie.
    differences = np.round(differences[np.isfinite(differences)], 9)
    differences = differences[differences != 0]
    lean = np.sign(differences) @ rankdata(abs(differences))
    return (wilcoxon(differences).pvalue if len(differences) else 1.0), bool(lean > 0)


def _unpaired(values: Floats, control: Floats, bound: float) -> tuple[dict[str, Any], float, bool]:
    """A Mann-Whitney test, and Welch's interval for the difference. `seeds` counts the smaller group."""
    values, control = values[np.isfinite(values)], control[np.isfinite(control)]
    seeds = min(len(values), len(control))
    if seeds < 2:
        return {"mean": np.nan, "low": np.nan, "high": np.nan, "seeds": seeds}, 1.0, False
    low, high = ttest_ind(values, control, equal_var=False).confidence_interval(1 - LEVEL)
    test = mannwhitneyu(values - bound, control)
    interval = {"mean": values.mean() - control.mean(), "low": low, "high": high, "seeds": seeds}
    return interval, test.pvalue, bool(test.statistic > len(values) * len(control) / 2)


def rank_tests(samples: Sequence[Sample]) -> pd.DataFrame:
    """Two-sided tests against each bound, with Holm's correction over all of them."""
    rows = []
    for values, expect_above, bound, control, every_seed in samples:
        if every_seed:
            holds = (values >= bound if expect_above else values <= bound)[np.isfinite(values)]
            agreed = len(holds) > 1 and (holds.all() or not holds.any())
            rows.append(
                {
                    **mean_interval(values),
                    "p": np.nan,
                    "as_claimed": holds.all(),
                    "decided": agreed,
                    "seeds_as_claimed": holds.sum(),
                }
            )
            continue
        if control is None:
            interval, (p, is_above) = mean_interval(values), signed_rank(values - bound)
        else:
            interval, p, is_above = _unpaired(values, control, bound)
        rows.append({**interval, "p": p, "as_claimed": is_above == expect_above})
    tests = pd.DataFrame(rows).assign(p_holm=np.nan)
    tested = tests["p"].notna()
    tests.loc[tested, "p_holm"] = holm(tests.loc[tested, "p"])
    return tests.assign(
        decided=np.where(tested, tests["p_holm"] < LEVEL, tests.get("decided", False)).astype(bool)
    )


def verdict(tests: pd.DataFrame) -> str:
    if (tests["decided"] & ~tests["as_claimed"]).any():
        return "not reproduced"
    return "reproduced" if tests["decided"].all() else "inconclusive"
