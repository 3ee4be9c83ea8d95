"""Decides a claim from its tests."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from neuro_repro.measures.statistics import Sample, estimate, seeds_to_decide

REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE = "reproduced", "not reproduced", "inconclusive"
# Five seeds all fall on the claimed side by chance once in 32 times; four, once in 16.
LEAST_UNANIMOUS = 5


def decide(
    sample: Sample,
    minus: Sample | None,
    expect_above: bool,
    bound: float,
    smallest_effect: float,
    is_censored: bool = False,
) -> dict[str, Any]:
    """Reproduced if the interval lies beyond `bound`; not if it falls short of `bound` plus the effect.

    The true mean of censored values may be any amount higher.
    """
    found, sign = estimate(sample, minus, bound), 1 if expect_above else -1
    if is_censored:
        found |= {"high": np.nan, "p": found["p"] if found["mean"] > bound else 1.0}
    least, most = (sign * (found[end] - bound) for end in ("low", "high")[::sign])
    if most < smallest_effect:
        return found | {"verdict": NOT_REPRODUCED}
    if least > 0:
        return found | {"verdict": REPRODUCED}
    needed = np.nan if is_censored else seeds_to_decide(sample, minus, bound, bound + sign * smallest_effect)
    return found | {"verdict": INCONCLUSIVE, "seeds_needed": needed}


def decide_by_every_seed(
    sample: Sample, expect_above: bool, bound: float, ties_hold: bool, censored: Any = False
) -> dict[str, Any]:
    """A threshold is met by equalling it, but equal conditions do not differ: hence `ties_hold`."""
    beyond = (1 if expect_above else -1) * (sample.values[np.isfinite(sample.values)] - bound)
    holds = beyond >= 0 if ties_hold else beyond > 0
    # A value that is censored short of the bound may lie on either side of it.
    unknown = (censored & (sample.values <= bound))[np.isfinite(sample.values)]
    found = estimate(sample) | {"p": np.nan, "seeds_as_claimed": (holds & ~unknown).sum()}
    if unknown.any() or (holds.any() and not holds.all()):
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
