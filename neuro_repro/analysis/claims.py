"""Decides a claim from its tests."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from neuro_repro.analysis.statistics import Sample, estimate, seeds_to_decide

REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE = "reproduced", "not reproduced", "inconclusive"
# Five seeds all fall on the claimed side by chance once in 32 times; four, once in 16.
LEAST_UNANIMOUS = 5


def decide(
    sample: Sample, minus: Sample | None, expect_above: bool, bound: float, smallest_effect: float
) -> dict[str, Any]:
    """Reproduced if the interval lies beyond `bound`; not if it falls short of `bound` plus the effect."""
    found, sign = estimate(sample, minus, bound), 1 if expect_above else -1
    least, most = sorted(sign * (found[end] - bound) for end in ("low", "high"))
    if most < smallest_effect:
        return found | {"verdict": NOT_REPRODUCED}
    if least > 0:
        return found | {"verdict": REPRODUCED}
    needed = seeds_to_decide(found, bound, bound + sign * smallest_effect)
    return found | {"verdict": INCONCLUSIVE, "seeds_needed": needed}


def decide_by_every_seed(sample: Sample, expect_above: bool, bound: float, ties_hold: bool) -> dict[str, Any]:
    """A threshold is met by equalling it, but equal conditions do not differ: hence `ties_hold`."""
    beyond = (1 if expect_above else -1) * (sample.values[np.isfinite(sample.values)] - bound)
    holds = beyond >= 0 if ties_hold else beyond > 0
    found = estimate(sample) | {"p": np.nan, "seeds_as_claimed": holds.sum()}
    if holds.any() and not holds.all():
        return found | {"verdict": INCONCLUSIVE}
    if len(holds) < LEAST_UNANIMOUS:
        return found | {"verdict": INCONCLUSIVE, "seeds_needed": LEAST_UNANIMOUS}
    return found | {"verdict": REPRODUCED if holds.all() else NOT_REPRODUCED}


def deciding_test(tests: Sequence[dict[str, Any]]) -> int:
    """The one whose verdict is the claim's: a failure, else the furthest from being decided, else the first.

    A claim needs all its tests, so together they err no more often than one, and need no correction.
    """

    def weight(index: int) -> tuple[int, float]:
        verdict, needed = tests[index]["verdict"], tests[index].get("seeds_needed", np.nan)
        return [REPRODUCED, INCONCLUSIVE, NOT_REPRODUCED].index(verdict), np.nan_to_num(needed, nan=np.inf)

    return max(range(len(tests)), key=weight)
