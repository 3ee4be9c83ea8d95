"""Measures of evidence accumulation along a track (Pinto et al. 2018; Nieh et al. 2021).

All take arrays with one entry, or one row of units, for each sample. Trials are numbered from 0 in order.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from neuro_repro.measures.statistics import Floats
from neuro_repro.measures.tuning import equal_bins

SELECTED_T, CONFIRMED_P, LEAST_TRIALS = 3.0, 0.01, 3


def bin_centres(values: Floats, bins: int) -> Floats:
    return np.linspace(values.min(), values.max(), 2 * bins + 1)[1::2].round(2)


def evidence_weights(trial: Any, position: Floats, evidence: Floats, is_right: Any, segments: int) -> Floats:
    """The weight on the choice of the evidence gained in each of some equal segments of the track.

    Logistic regression: P(right) = sigmoid(bias + sum of weight x gain), with a unit Gaussian prior on
    the weights, which keeps them finite for an agent that never errs. The segments span the positions at
    which evidence arrives.
    """
    from sklearn.linear_model import LogisticRegression

    gains = pd.Series(evidence).groupby(trial).diff().fillna(0).to_numpy()
    choices = pd.Series(is_right).groupby(trial).last()
    if not gains.any() or min(choices.sum(), (~choices).sum()) < LEAST_TRIALS:
        return np.full(segments, np.nan)
    arrives = gains != 0
    design = np.zeros((len(choices), segments))
    np.add.at(design, (trial[arrives], equal_bins(position[arrives], segments)), gains[arrives])
    return LogisticRegression(solver="newton-cholesky").fit(design, choices).coef_[0]


def _means(activity: Floats, groups: Any, count: int) -> Floats:
    """[groups, units]; NaN for an empty group."""
    members = scipy.sparse.csr_array(
        (np.ones(len(groups)), (groups, np.arange(len(groups)))), (count, len(groups))
    )
    with np.errstate(invalid="ignore"):
        return (members @ activity) / np.bincount(groups, minlength=count)[:, None]


def _mean_and_error(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Along the first axis, without the NaNs: the mean, its squared standard error, and the count."""
    count = np.isfinite(values).sum(0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(values, 0) / count
        error = np.nansum((values - mean) ** 2, 0) / (count - 1) / count
    return mean, np.where(count < LEAST_TRIALS, np.nan, error), count


class Sequences(NamedTuple):
    side: Any  # [units]: 0 left or 1 right, as the first half of the trials prefers; -1 for neither
    peak: Any  # [halves, units]: the bin of most activity before that choice
    is_confirmed: Any  # [units]
    curves: Floats  # [choice, bins, units], in the second half


def choice_sequences(activity: Floats, trial: Any, position: Floats, is_right: Any, bins: int) -> Sequences:
    """Finds each unit's most choice-selective place in the even trials, and tests it in the odd ones.

    A unit is selected if Welch's t between the choices, over trials, exceeds 3 there. It is confirmed if
    the same difference has p < 0.01, one-sided, in the odd trials. So
    at most 1% of unselective units are.
    """
    trials, units = trial.max() + 1, np.arange(activity.shape[1])
    by_trial = _means(activity, trial * bins + equal_bins(position, bins), trials * bins).reshape(
        trials, bins, -1
    )
    choices, means, t, freedom = pd.Series(is_right).groupby(trial).last().to_numpy(), [], [], []
    for half in (0, 1):
        left, right = (_mean_and_error(by_trial[half::2][choices[half::2] == side]) for side in (0, 1))
        with np.errstate(invalid="ignore", divide="ignore"):
            # A trace of the activity's size keeps rounding in a constant unit from counting as a difference.
            t.append(
                np.nan_to_num((right[0] - left[0]) / np.sqrt(left[1] + right[1] + (1e-6 * right[0]) ** 2))
            )
        means.append([left[0], right[0]])
        freedom.append(np.minimum(left[2], right[2]) - 1)
    best, curves = abs(t[0]).argmax(0), np.array(means)
    first, second = t[0][best, units], t[1][best, units]
    prefers, is_selected = (first > 0).astype(int), abs(first) > SELECTED_T
    p = scipy.special.stdtr(freedom[1][best, units], -np.sign(first) * second)
    peak = np.nan_to_num(curves[:, prefers, :, units], nan=-np.inf).argmax(2).T
    return Sequences(np.where(is_selected, prefers, -1), peak, is_selected & (p < CONFIRMED_P), curves[1])


class JointFields(NamedTuple):
    explained: dict[str, Floats]  # [units]: held-out R^2 from `position`, `evidence` and both, `joint`
    is_joint: Any  # [units]
    fields: Floats  # [evidence bins, position bins, units], from all trials


def joint_fields(activity: Floats, trial: Any, position: Floats, evidence: Floats, bins: int) -> JointFields:
    """Predicts each half of the trials from the other's mean activity by position, by evidence, and by both.

    A unit is joint if both together predict it better than either alone: by 1% of its variance, and
    with p < 0.01 over trials. Evidence spreads as the track goes on, so each of the two tells of the other;
    that alone does not pass.
    """
    x, y, activity = equal_bins(position, bins), equal_bins(evidence, bins), activity.astype(float)
    trials, errors = trial.max() + 1, {}
    for name, cell in {"position": x, "evidence": y, "joint": y * bins + x}.items():
        predicted = np.empty_like(activity)
        for held_out in (trial % 2 == 0, trial % 2 == 1):
            means = _means(activity[~held_out], cell[~held_out], bins**2)[cell[held_out]]
            predicted[held_out] = np.where(np.isnan(means), activity[~held_out].mean(0), means)
        errors[name] = _means((activity - predicted) ** 2, trial, trials)
    lengths, variance = np.bincount(trial), np.where(np.ptp(activity, axis=0) > 0, activity.var(0), np.nan)
    explained = {name: 1 - lengths @ error / len(trial) / variance for name, error in errors.items()}
    is_joint = np.ones(activity.shape[1], bool)
    for name in ("position", "evidence"):
        gain, error, count = _mean_and_error(errors[name] - errors["joint"])
        with np.errstate(invalid="ignore", divide="ignore"):
            is_sure = scipy.special.stdtr(count - 1, -gain / np.sqrt(error)) < CONFIRMED_P
        is_joint &= is_sure & (explained["joint"] - explained[name] > 0.01)
    return JointFields(explained, is_joint, _means(activity, y * bins + x, bins**2).reshape(bins, bins, -1))
