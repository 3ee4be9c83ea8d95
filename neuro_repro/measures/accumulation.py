"""Measures of evidence accumulation along a track (Pinto et al. 2018; Nieh et al. 2021).

All take arrays with one entry, or one row of units, for each sample. Trials are numbered from 0 in order.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from neuro_repro.measures.statistics import Floats
from neuro_repro.measures.tuning import equal_bins
from neuro_repro.streams import stream

LEVEL, SELECTION_LEVEL, FLIPS = 0.01, 0.05, 499
LEAST_TRIALS, LEAST_SHARE, UNITS_AT_ONCE = 3, 0.1, 16


def bin_centres(values: Floats, bins: int) -> Floats:
    return np.linspace(values.min(), values.max(), 2 * bins + 1)[1::2].round(2)


def evidence_weights(
    trial: Any, position: Floats, evidence: Floats, is_right: Any, segments: int
) -> tuple[Floats, Floats]:
    """The weight on the choice of the evidence gained in each equal segment, and its standard error.

    Logistic regression: P(right) = sigmoid(bias + sum of weight x gain), with a unit Gaussian prior on
    the weights, which keeps them finite for an agent that never errs. The segments span the positions at
    which evidence arrives.
    """
    from sklearn.linear_model import LogisticRegression

    gains = pd.Series(evidence).groupby(trial).diff().fillna(0).to_numpy()
    choices = pd.Series(is_right).groupby(trial).last()
    if not gains.any() or min(choices.sum(), (~choices).sum()) < LEAST_TRIALS:
        return np.full(segments, np.nan), np.full(segments, np.nan)
    arrives = gains != 0
    design = np.zeros((len(choices), segments))
    np.add.at(design, (trial[arrives], equal_bins(position[arrives], segments)), gains[arrives])
    model = LogisticRegression(solver="newton-cholesky").fit(design, choices)
    inputs, spread = np.column_stack([design, np.ones(len(design))]), model.predict_proba(design).prod(1)
    precision = inputs.T * spread @ inputs + np.diag([1] * segments + [0])
    return model.coef_[0], np.sqrt(np.linalg.inv(precision).diagonal()[:-1])


def _sums(activity: Floats, groups: Any, count: int) -> Floats:
    members = np.ones(len(groups), activity.dtype), (groups, np.arange(len(groups)))
    return scipy.sparse.csr_array(members, (count, len(groups))) @ activity


def _means(activity: Floats, groups: Any, count: int) -> Floats:
    """[groups, units]; NaN for an empty group."""
    with np.errstate(invalid="ignore"):
        return _sums(activity.astype(float), groups, count) / np.bincount(groups, minlength=count)[:, None]


def reliable_variance(activity: Floats, trial: Any, cell: Any, given: Any) -> tuple[Floats, Floats]:
    """Each unit's share of variance that the bins `cell` explain beyond the bins `given`, and its p.

    With r the activity less its mean in the bin of `given`, a cell's squared mean of r is estimated by the
    mean product of r over pairs of samples from different trials. So it is cross-validated, and noise adds
    nothing. p is from flipping the sign of r in whole trials, which suits rare events and slow drift alike.
    """
    trial, cell = (pd.factorize(labels)[0] for labels in (trial, cell))
    trials, cells = trial.max() + 1, cell.max() + 1
    residuals = (activity - _means(activity, given, given.max() + 1)[given]).astype(np.float32)
    visits = np.bincount(trial * cells + cell, minlength=trials * cells).reshape(trials, cells).astype(float)
    pairs = visits.sum(0) ** 2 - (visits**2).sum(0)
    weights = visits.sum(0) / np.where(pairs > 0, pairs, np.inf) / len(trial)
    signs = np.vstack([np.ones(trials), stream(0, "flips").choice([-1, 1], (FLIPS, trials))]).astype(
        np.float32
    )
    estimates = []
    for block in np.array_split(residuals, -(-residuals.shape[1] // UNITS_AT_ONCE), axis=1):
        sums = _sums(block, trial * cells + cell, trials * cells).reshape(trials, -1)
        estimates.append(weights @ ((signs @ sums) ** 2 - (sums**2).sum(0)).reshape(len(signs), cells, -1))
    observed, *_ = flipped = np.hstack(estimates)
    variance = np.where(np.ptp(activity, axis=0) > 0, activity.var(0, dtype=float), np.nan)
    return observed / variance, np.where(np.isnan(variance), 1, (flipped >= observed).mean(0))


class Sequences(NamedTuple):
    is_selective: Any  # [units], in all trials; NaN if it hardly ever makes one of the choices
    side: Any  # [units]: 0 left or 1 right, as the even trials prefer; -1 if they show no preference
    peak: Any  # [even or odd trials, units]: the bin of most activity before that choice
    curves: Floats  # [choice, bins, units], in the odd trials


def choice_sequences(activity: Floats, trial: Any, position: Floats, is_right: Any, bins: int) -> Sequences:
    """A unit is selective if the choice explains its activity beyond the position, at p <= 0.01.

    For the sequence, the even trials alone select units, at p <= 0.05, and give their sides and order.
    """
    place, is_even, units = equal_bins(position, bins), trial % 2 == 0, np.arange(activity.shape[1])
    cell = is_right * bins + place
    _, p = reliable_variance(activity, trial, cell, place)
    _, even_p = reliable_variance(*(values[is_even] for values in (activity, trial, cell, place)))
    curves = np.array([_means(activity[half], cell[half], 2 * bins) for half in (is_even, ~is_even)])
    curves = curves.reshape(2, 2, bins, -1)
    differences = np.nan_to_num(curves[0, 1] - curves[0, 0])
    side = (differences[abs(differences).argmax(0), units] > 0).astype(int)
    peak = np.nan_to_num(curves[:, side, :, units], nan=-np.inf).argmax(2).T
    is_tested = min(len(np.unique(trial[is_right == own])) for own in (False, True)) >= LEAST_TRIALS
    return Sequences(
        p <= LEVEL if is_tested else np.full(len(p), np.nan),
        np.where(even_p <= SELECTION_LEVEL, side, -1),
        peak,
        curves[1],
    )


class JointFields(NamedTuple):
    explained: dict[
        str, Floats
    ]  # [units]: the `reliable_variance` by `position`, `evidence` and both, `joint`
    gain: Floats  # [units]: the least that either variable adds to the other
    is_joint: Any  # [units]
    fields: Floats  # [evidence bins, position bins, units]


def joint_fields(activity: Floats, trial: Any, position: Floats, evidence: Floats, bins: int) -> JointFields:
    """A unit is joint if each variable explains its activity beyond the other, at p <= 0.01.

    The other is held in far finer bins, since within a coarse one the two still tell of each other. Each must
    also add a tenth of what both explain.
    """
    x, y = equal_bins(position, bins), equal_bins(evidence, bins)
    cells = {"position": x, "evidence": y, "joint": y * bins + x}
    explained = {name: reliable_variance(activity, trial, cell, 0 * x)[0] for name, cell in cells.items()}
    fine = equal_bins(position, bins**2), equal_bins(evidence, bins**2)
    gains, p = np.stack([reliable_variance(activity, trial, cells["joint"], given) for given in fine], 1)
    is_joint = (p.max(0) <= LEVEL) & (gains.min(0) > LEAST_SHARE * explained["joint"])
    fields = _means(activity, cells["joint"], bins**2).reshape(bins, bins, -1)
    return JointFields(explained, gains.min(0), is_joint, fields)
