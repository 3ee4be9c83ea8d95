"""Decoders: from features [samples, size] of the training trials, predict variables in the held-out ones."""

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve, lstsq
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import gen_batches

from neuro_repro.measures.statistics import Floats

GP_POINTS = 3000
TUNING_POINTS = 600
LENGTHS = 2.0 ** np.arange(-3, 3)  # in root-mean-square distances from the mean
NOISE_RATIOS = np.logspace(-4, 2, 13)  # the noise's variance over the signal's
LEAST_EXPONENT = -40  # Anything smaller would become denormal numbers, which are very slow.


def correlation(first: Floats, second: Floats) -> float:
    """Pearson's r over all entries. NaN if either is constant."""
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return np.nan
    first, second = first - first.mean(dtype=float), second - second.mean(dtype=float)
    return float(np.vdot(first, second) / (np.linalg.norm(first) * np.linalg.norm(second)))


def code_correlation(true: Floats, predicted: Floats) -> float:
    """Pearson's r of [samples, columns], each less its mean. It needs no order of labels or zero angle."""
    if true.shape[1] == 1:
        return correlation(true[:, 0], predicted[:, 0])
    if not np.ptp(true, axis=0).any() or not np.ptp(predicted, axis=0).any():
        return np.nan
    return correlation(true - true.mean(0), predicted - predicted.mean(0))


def balanced_accuracy(true: Floats, predicted: Floats) -> float:
    """The mean over the labels that occur of the share decoded rightly. Chance is 1 over their number."""
    label, guess = (at.argmax(1) if at.shape[1] > 1 else at[:, 0] > 0.5 for at in (true, predicted))
    counts = np.bincount(label)
    return float(np.mean(np.bincount(label, label == guess)[counts > 0] / counts[counts > 0]))


def linear(features: Floats, variables: Floats, held_out: Floats) -> Floats:
    """Least squares with an intercept, from variables [samples, count] to predictions [held out, count]."""
    centre, mean = features.mean(0, dtype=float), variables.mean(0)
    # The cut-off drops directions that hold nothing but single-precision rounding.
    slopes = lstsq(features - centre, variables - mean, cond=1e-6, check_finite=False)[0]
    return (held_out - centre) @ slopes + mean


def gaussian_process(
    features: Floats, variables: Floats, held_out: Floats, rng: np.random.Generator
) -> Floats:
    """The posterior mean under a squared-exponential kernel with noise, given `GP_POINTS` random samples.

    Each variable gets the length and noise of greatest marginal likelihood on `TUNING_POINTS` of them.
    Those come from a grid, so that variables that choose alike share a kernel and its factorisation.
    """
    chosen = rng.permutation(len(features))[:GP_POINTS]
    centre, mean = features[chosen].mean(0, dtype=float), variables[chosen].mean(0)
    known, targets = features[chosen] - centre, variables[chosen] - mean
    spread = np.sqrt(known.var(0).sum()) or 1
    known, held_out = known / spread, (held_out - centre) / spread
    squares = euclidean_distances(known, squared=True)
    lengths, noises = _most_likely(squares[:TUNING_POINTS, :TUNING_POINTS], targets[:TUNING_POINTS])

    weights = np.empty_like(targets)
    for length, noise in sorted(set(zip(lengths, noises, strict=True))):
        alike, kernel = (lengths == length) & (noises == noise), _kernel(squares, length)
        kernel[np.diag_indices_from(kernel)] += noise
        factor = cho_factor(kernel.T, lower=True, overwrite_a=True, check_finite=False)
        weights[:, alike] = cho_solve(factor, targets[:, alike], check_finite=False)
    predictions = np.empty((len(held_out), len(mean)))
    for rows in gen_batches(len(held_out), 128):
        to_known = euclidean_distances(held_out[rows], known, squared=True).astype(np.float32)
        for length in np.unique(lengths):
            predictions[rows, lengths == length] = _kernel(to_known, length) @ weights[:, lengths == length]
    return predictions + mean


def _kernel(squares: Floats, length: float) -> Floats:
    exponents = squares * float(-0.5 / length**2)
    return np.exp(np.maximum(exponents, LEAST_EXPONENT, out=exponents), out=exponents)


def _most_likely(squares: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """One eigendecomposition for each length serves every noise ratio and variable."""
    costs = []
    for length in LENGTHS:
        values, axes = np.linalg.eigh(_kernel(squares, length))
        variances = values.clip(0) + NOISE_RATIOS[:, None]
        signal = (1 / variances) @ (axes.T @ targets) ** 2  # The best amplitude has this closed form.
        costs.append(np.log(np.where(signal > 0, signal, 1)) + np.log(variances).mean(1, keepdims=True))
    length, noise = np.divmod(np.concatenate(costs).argmin(0), len(NOISE_RATIOS))
    return LENGTHS[length], NOISE_RATIOS[noise]


def with_full_at_each_dims(scores: pd.DataFrame) -> pd.DataFrame:
    """For a figure, in which the score of all units is a level line."""
    is_full = scores["method"] == "full"
    level = [scores[is_full].assign(dims=dims) for dims in scores.loc[~is_full, "dims"].unique()]
    return pd.concat([scores[~is_full], *level])
