"""How much of the activity and of the task a manifold keeps, in held-out trials, beside its controls."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.measures.decoding import (
    balanced_accuracy,
    code_correlation,
    correlation,
    gaussian_process,
    linear,
)
from neuro_repro.measures.mind.components import Components
from neuro_repro.measures.mind.estimator import MIND
from neuro_repro.measures.samples import Flags, Samples, complete_samples, held_out_trials
from neuro_repro.measures.statistics import Floats
from neuro_repro.measures.threads import on_one_thread
from neuro_repro.streams import stream

METHODS = ("mind", "pca", "shuffled", "full")


@dataclass(frozen=True)
class Comparison:
    reconstruction: pd.DataFrame  # method, dims, r, r_centred, mse
    decoding: pd.DataFrame  # method, dims, variable, decoder, r; with labels also accuracy
    embeddings: dict[tuple[str, int], Floats]  # by method and dims: [samples, dims]
    models: dict[tuple[str, int], Any]
    samples: Samples
    held_out: Flags  # [samples]


def compare_manifolds(
    activity: Floats,
    trials: npt.ArrayLike,
    variables: Mapping[str, npt.ArrayLike],
    dims: Sequence[int],
    *,
    methods: Collection[str] = METHODS,
    decoded_dims: Collection[int] | None = None,
    gaps: Flags | None = None,
    seed: int = 0,
    **settings: Any,
) -> Comparison:
    """Fits each method to three quarters of the trials of `activity` [time, units], and tests it on the rest.

    `shuffled` is MIND fitted to the same samples in random order. `full` decodes from all units, and its
    `dims` is their number. Variables are decoded at `decoded_dims`, or at all `dims`. `settings` go to MIND.
    """
    samples = complete_samples(activity, trials, variables, gaps)
    return compare_on(samples, dims, methods=methods, decoded_dims=decoded_dims, seed=seed, **settings)


@on_one_thread
def compare_on(
    samples: Samples,
    dims: Sequence[int],
    *,
    methods: Collection[str] = METHODS,
    decoded_dims: Collection[int] | None = None,
    seed: int = 0,
    **settings: Any,
) -> Comparison:
    if unknown := sorted(set(methods) - set(METHODS)):
        raise InputError(f"There is no method {unknown[0]!r}; choose from {', '.join(METHODS)}.")
    held_out, units = held_out_trials(samples.trial, seed), samples.activity.shape[1]
    if max(dims) > units:
        raise InputError(f"{max(dims)} dimensions are more than the activity's {units} units. Ask for fewer.")

    training, testing = samples.activity[~held_out], samples.activity[held_out]
    models = dict(_fit(training, samples.stretch[~held_out], dims, methods, seed, settings))
    embeddings = {key: model.transform(samples.activity) for key, model in models.items()}
    reconstruction = [
        (*key, *reconstruction_scores(testing, model.inverse_transform(embeddings[key][held_out])))
        for key, model in models.items()
    ]
    spaces = {key: at for key, at in embeddings.items() if decoded_dims is None or key[1] in decoded_dims}
    if "full" in methods:
        spaces["full", units] = samples.activity
    rows = [
        (*key, *row)
        for key, features in spaces.items()
        for row in decoding_scores(features, samples, held_out, seed)
    ]
    decoding = pd.DataFrame(rows, columns=["method", "dims", "variable", "decoder", "r", "accuracy"])
    return Comparison(
        pd.DataFrame(reconstruction, columns=["method", "dims", "r", "r_centred", "mse"]),
        decoding if samples.labels else decoding.drop(columns="accuracy"),
        embeddings,
        models,
        samples,
        held_out,
    )


def _fit(
    activity: Floats,
    stretch: npt.NDArray[Any],
    dims: Sequence[int],
    methods: Collection[str],
    seed: int,
    settings: dict[str, Any],
) -> Iterator[tuple[tuple[str, int], Any]]:
    orders: dict[str, Any] = {
        "mind": ...,
        "shuffled": stream(seed, "manifold/shuffle").permutation(len(activity)),
    }
    for method in METHODS:
        if method in methods and method in orders:
            mind = MIND(1, random_state=seed, **settings).fit_distances(activity[orders[method]], stretch)
            yield from (((method, count), model) for count, model in mind.in_dimensions(dims).items())
        elif method in methods and method == "pca":
            components = Components.of(activity)
            yield from (((method, count), components.leading(count)) for count in dims)


def reconstruction_scores(activity: Floats, rebuilt: Floats) -> tuple[float, float, float]:
    """The correlation over all samples and units; the same with each unit's mean removed; the squared error.

    The first is the papers' reconstruction index, which differences between units' means alone can make high.
    """
    centred = correlation(activity - activity.mean(0, dtype=float), rebuilt - rebuilt.mean(0))
    return correlation(activity, rebuilt), centred, float(np.mean((activity - rebuilt) ** 2))


def decoding_scores(
    features: Floats, samples: Samples, held_out: Flags, seed: int
) -> list[tuple[str, str, float, float]]:
    """(variable, decoder, held-out r, accuracy) for the decoders `linear` and `gp`."""
    if not samples.variables:
        return []
    codes = [samples.code(name) for name in samples.variables]
    problem = features[~held_out], np.hstack(codes)[~held_out], features[held_out]
    predictions = {"linear": linear(*problem), "gp": gaussian_process(*problem, stream(seed, "manifold/gp"))}
    ends, rows = np.cumsum([code.shape[1] for code in codes]), []
    for name, code, end in zip(samples.variables, codes, ends, strict=True):
        for decoder, predicted in predictions.items():
            true, guess = code[held_out], predicted[:, end - code.shape[1] : end]
            if name in samples.angles:  # Only the direction counts.
                guess = guess / np.linalg.norm(guess, axis=1, keepdims=True).clip(1e-12)
            accuracy = balanced_accuracy(true, guess) if name in samples.labels else np.nan
            rows.append((name, decoder, code_correlation(true, guess), accuracy))
    return rows
