"""Tests the spec's claims on the analyses' values for each seed."""

from typing import Any

import numpy as np
import pandas as pd

from neuro_repro.analysis.claims import Sample, rank_tests, verdict
from neuro_repro.analysis.statistics import Floats, slopes
from neuro_repro.spec.claims import Test
from neuro_repro.spec.experiment import Experiment, value_label

CLAIM_COLUMNS = ["paper", "panel", "claim", "paper_value", "value", "low", "high", "seeds", "verdict"]
TEST_COLUMNS = [
    *(
        "panel",
        "measure",
        "of",
        "minus",
        "paired",
        "across",
        "where",
        "expect",
        "bound",
        "mean_of",
        "mean_minus",
    ),
    *("mean", "low", "high", "seeds", "p", "p_holm", "seeds_as_claimed", "as_claimed", "decided"),
]


def _values(test: Test, condition: str, samples: pd.DataFrame) -> Floats:
    """One for each seed: the measure, or its slope across the swept key."""
    for key, value in {"condition": condition, **{k: value_label(v) for k, v in test.where.items()}}.items():
        samples = samples[samples[key] == value]
    column = test.across or "condition"
    values = samples.drop_duplicates(["seed", column], keep="last").pivot(
        index="seed", columns=column, values=test.measure
    )
    return slopes(values.to_numpy(float), values.columns) if test.across else values.to_numpy(float)[:, 0]


def _sample(test: Test, samples: pd.DataFrame) -> tuple[Sample, dict[str, Any]]:
    """What is tested, and its description."""
    columns = np.column_stack([_values(test, condition, samples) for condition in test.of])
    values = slopes(columns, range(len(test.of))) if len(test.of) > 1 else columns[:, 0]
    where = ", ".join(f"{key}={value_label(value)}" for key, value in test.where.items())
    described = test.model_dump() | {
        "of": " < ".join(test.of),
        "where": where,
        "mean_of": pd.Series(values).mean(),
    }
    sample = Sample(values, test.expect == "above", test.bound, every_seed=test.every_seed)
    if test.minus:
        control = _values(test, test.minus, samples)
        described["mean_minus"] = pd.Series(control).mean()
        sample = (
            sample._replace(values=values - control)
            if test.paired
            else sample._replace(unpaired_control=control)
        )
    return sample, described


def decide_claims(
    experiment: Experiment, samples: dict[str, pd.DataFrame]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each claim, and a row for each test."""
    claims, all_tests = [], []
    for claim in experiment.spec.claims:
        row = claim.model_dump() | {"verdict": "untested"}
        if claim.tests:
            tested, described = zip(
                *(_sample(test, samples[test.analysis]) for test in claim.tests), strict=True
            )
            tests = pd.DataFrame(described).join(rank_tests(tested)).assign(panel=claim.panel)
            all_tests += tests.to_dict("records")
            row |= tests.iloc[0].rename({"mean": "value"}).to_dict() | {"verdict": verdict(tests)}
        claims.append(row)
    return pd.DataFrame(claims, columns=CLAIM_COLUMNS), pd.DataFrame(all_tests, columns=TEST_COLUMNS)
