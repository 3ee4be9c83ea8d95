"""Measures of choices in the towers task. Each array has one entry for each trial."""

import numpy as np
import pandas as pd
from scipy.stats import linregress
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from neuro_repro.measures.statistics import Floats

EASY, NEAR_ZERO = 4, 2


def choice_measures(left: Floats, right: Floats, choice: Floats, success: Floats) -> dict[str, float]:
    """`choice` is -1 for left, 1 for right and 0 for a time-out, which counts as an error."""
    evidence = right - left
    correct, chose = pd.Series(success > 0), choice != 0
    varies = len(np.unique(evidence[chose])) > 2 and len(np.unique(choice[chose])) > 1
    line = linregress(evidence[chose], choice[chose]) if varies else None
    return {
        "accuracy": correct.mean(),
        "easy_accuracy": correct[abs(evidence) >= EASY].mean(),
        "errors": (~correct).sum(),
        "errors_near_zero": pd.Series(abs(evidence) <= NEAR_ZERO)[~correct].mean(),
        "count_effect": count_effect(abs(evidence), left + right, correct.to_numpy()),
        "slope_t": abs(line.slope / line.stderr) if line else np.nan,
        "timeouts": 1 - chose.mean(),
    }


def count_effect(difference: Floats, total: Floats, correct: Floats) -> float:
    """The likelihood-ratio chi-square for adding the total to a logistic fit on the difference."""
    if len(np.unique(correct)) < 2:
        return np.nan

    def deviance(*columns: Floats) -> float:
        features = np.column_stack(columns).astype(float)
        # The slight penalty keeps the fit finite when all errors lie at one difference.
        chances = (
            LogisticRegression(C=100, solver="newton-cholesky").fit(features, correct).predict_proba(features)
        )
        return 2 * log_loss(correct, chances, normalize=False)

    return max(0.0, deviance(difference) - deviance(difference, total))
