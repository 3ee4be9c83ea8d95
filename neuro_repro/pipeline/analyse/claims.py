"""Tests the spec's claims on the analyses' values for each seed."""

from typing import Any

import numpy as np
import pandas as pd

from neuro_repro.analyses.common.study import Findings
from neuro_repro.measures.claims import INCONCLUSIVE, decide, decide_by_every_seed, deciding_test
from neuro_repro.measures.statistics import Sample, slope_weights
from neuro_repro.spec.claims import Claim, Test
from neuro_repro.spec.experiment import Experiment, value_label

RESULT = ("smallest_effect", "low", "high", "seeds", "seeds_needed", "verdict")
CLAIM_COLUMNS = ["paper", "panel", "claim", "test", "paper_value", "value", *RESULT]
TEST_COLUMNS = [
    *("panel", "analysis", "measure", "of", "minus", "paired", "across", "where", "expect", "bound"),
    *("mean_of", "mean_minus", "mean", "p", "seeds_as_claimed", *RESULT, "decides"),
]


def _rows(test: Test, samples: pd.DataFrame) -> pd.DataFrame:
    """Those of the last phase and checkpoint."""
    for _, key, values in test.chosen:
        samples = samples[samples[key].isin(map(value_label, values))]
    samples = samples[samples["condition"].isin([*test.of, test.minus])]
    return samples.drop_duplicates(["seed", "condition", *filter(None, [test.swept_key])], keep="last")


def _terms(test: Test, conditions: tuple[str, ...], rows: pd.DataFrame) -> tuple[Any, Any]:
    """Columns [seeds, terms], and the weights that make of them the measure or its slope."""
    key = test.swept_key or "condition"
    wide = rows[rows["condition"].isin(conditions)].pivot(index="seed", columns=key, values=test.measure)
    if test.across:
        return wide.to_numpy(float), slope_weights(wide.columns)
    if test.mean_over:
        return wide.to_numpy(float), np.full(wide.shape[1], 1 / wide.shape[1])
    weights = slope_weights(range(len(conditions))) if len(conditions) > 1 else np.ones(1)
    return wide[list(conditions)].to_numpy(float), weights


def _decided(test: Test, found: Findings, smallest_effect: float | None) -> dict[str, Any]:
    found = found.among(_rows(test, found.samples))
    rows, measure = found.samples, found.measure(test.measure)
    within, (columns, weights) = measure.range_in(rows), _terms(test, test.of, rows)
    # Runs that are compared are censored alike. Against a fixed bound, censoring hides the answer.
    is_threshold, censored = not (test.minus or test.across or len(test.of) > 1), np.False_
    if is_threshold and measure.observed:
        censored = (rows.groupby("seed")[measure.observed].min() == 0).to_numpy()
    sample, control = Sample.contrast(columns, weights, within), None
    means = {"mean_of": pd.Series(sample.values).mean()}
    if test.minus:
        other_columns, other_weights = _terms(test, (test.minus,), rows)
        control = Sample.contrast(other_columns, other_weights, within)
        means["mean_minus"] = pd.Series(control.values).mean()
        if test.paired:
            both = np.hstack([columns, other_columns]), np.append(weights, -other_weights)
            sample, control = Sample.contrast(*both, within), None
    if test.every_seed:
        result = decide_by_every_seed(sample, test.expect == "above", test.bound, is_threshold, censored)
    else:
        result = decide(
            sample, control, test.expect == "above", test.bound, smallest_effect or 0, bool(censored.any())
        )
    if measure.observed and not is_threshold and not rows[measure.observed].any():
        result["verdict"] = INCONCLUSIVE  # No run got there, so the phase was too short to tell.
    where = ", ".join(f"{key}={' & '.join(map(value_label, values))}" for _, key, values in test.chosen)
    described = {"of": " < ".join(test.of), "where": where, "smallest_effect": smallest_effect}
    return test.model_dump() | described | means | result


def _in_words(test: Test, result: dict[str, Any], has_conditions: bool) -> str:
    """As in `area (2B) of predictive minus model-free, above 0`."""
    text = f"{test.measure} ({test.analysis})"
    text += f" {'along' if len(test.of) > 1 else 'of'} {result['of']}" if has_conditions else ""
    text += f" minus {test.minus}" if test.minus else ""
    text += f" along {test.across}" if test.across else ""
    text += f" at {result['where']}" if result["where"] else ""
    text = "mean " * bool(test.mean_over) + text
    text = ("slope of " if test.across or len(test.of) > 1 else "") + f"{text}, {test.expect} {test.bound:g}"
    return text + (f": holds in {result['seeds_as_claimed']} of {result['seeds']}" if test.every_seed else "")


def _row(claim: Claim, results: list[dict[str, Any]], has_conditions: bool) -> dict[str, Any]:
    index = deciding_test(results)
    for number, result in enumerate(results):
        result |= {"panel": claim.panel, "decides": number == index}
    return results[index] | {
        "test": _in_words(claim.tests[index], results[index], has_conditions),
        "value": results[index]["mean"],
        "paper_value": None if index else claim.paper_value,  # It belongs to the first test.
    }


def decide_claims(experiment: Experiment, findings: dict[str, Findings]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each claim, with the test that decided it, and a row for each test."""
    claims, tests = [], []
    for claim in experiment.spec.claims:
        results = [
            _decided(test, findings[test.analysis], effect)
            for test, effect in zip(claim.tests, claim.smallest_effects, strict=True)
        ]
        decided = _row(claim, results, len(experiment.conditions) > 1) if results else {"verdict": "untested"}
        claims.append(claim.model_dump() | decided)
        tests += results
    return pd.DataFrame(claims, columns=CLAIM_COLUMNS), pd.DataFrame(tests, columns=TEST_COLUMNS)
