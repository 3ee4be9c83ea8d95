"""Tests the spec's claims on the analyses' values for each seed."""

import pandas as pd

from neuro_repro.analysis.claims import Sample, signed_rank_tests, verdict
from neuro_repro.analysis.statistics import Floats
from neuro_repro.spec.analyses import Test
from neuro_repro.spec.experiment import Experiment, value_label

CLAIM_COLUMNS = ["paper", "panel", "claim", "paper_value", "value", "low", "high", "seeds", "verdict"]
TEST_COLUMNS = [
    *("panel", "measure", "of", "minus", "where", "expect", "bound", "mean_of", "mean_minus"),
    *("mean", "low", "high", "seeds", "p", "p_holm", "as_claimed"),
]


def _values(test: Test, condition: str, samples: dict[str, pd.DataFrame]) -> Floats:
    rows = samples[test.analysis]
    for key, value in {"condition": condition, **{k: value_label(v) for k, v in test.where.items()}}.items():
        rows = rows[rows[key] == value]
    return rows.drop_duplicates("seed", keep="last").sort_values("seed")[test.measure].to_numpy(float)


def decide_claims(
    experiment: Experiment, samples: dict[str, pd.DataFrame]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each claim, and a row for each test."""
    claims, all_tests = [], []
    for claim in experiment.spec.claims:
        row = claim.model_dump() | {"verdict": "untested"}
        described, tested = [], []
        for test in claim.tests:
            values = _values(test, test.of, samples)
            where = ", ".join(f"{key}={value_label(value)}" for key, value in test.where.items())
            described.append(
                test.model_dump()
                | {"panel": claim.panel, "where": where, "mean_of": pd.Series(values).mean()}
            )
            if test.minus:
                control = _values(test, test.minus, samples)
                described[-1]["mean_minus"], values = pd.Series(control).mean(), values - control
            tested.append(Sample(values, test.expect == "above", test.bound))
        if tested:
            tests = pd.DataFrame(described).join(signed_rank_tests(tested))
            all_tests += tests.to_dict("records")
            row |= tests.iloc[0].rename({"mean": "value"}).to_dict() | {"verdict": verdict(tests)}
        claims.append(row)
    return pd.DataFrame(claims, columns=CLAIM_COLUMNS), pd.DataFrame(all_tests, columns=TEST_COLUMNS)
