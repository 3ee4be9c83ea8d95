"""From a loaded recording to the samples that are analysed, with the account that starts a report."""

from dataclasses import replace

import numpy as np
import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.measures.samples import LEAST_SAMPLES, Samples, complete_samples
from neuro_repro.recording.readers.load import Loaded

SMOOTHING_SECONDS, SMOOTHING_BINS, MOST_BINS = 0.3, 3, 30
LEAST_EMPTY = 0.1  # of the bins of spike counts. Fluorescence in whole numbers has none.


def prepared(loaded: Loaded, smooth: float | None, *, is_sequence: bool) -> tuple[Samples, list[str]]:
    """Counts are smoothed unasked only if they were binned here, or their rows are a sequence in time."""
    recording, variables = loaded.recording, loaded.variables
    finite = np.isfinite(recording.activity)
    units = finite.any(0)
    reasons = loaded.excluded | {
        "having no trial": pd.isna(recording.trial),
        "a missing or infinite value of the activity": ~(finite | ~units).all(1) | ~units.any(),
        **{f"a missing or infinite value of {name}": ~np.isfinite(v.values) for name, v in variables.items()},
    }
    kept, dropped = np.ones(len(finite), bool), []
    for reason, flags in reasons.items():  # A sample counts under its first.
        if count := (flags & kept).sum():
            dropped.append(f"Samples dropped for {reason}: {count:,}.")
        kept &= ~flags
    if kept.sum() < LEAST_SAMPLES:
        problem = (
            f"{kept.sum()} of {len(kept):,} samples are complete, and at least {LEAST_SAMPLES} are needed."
        )
        raise InputError(" ".join([problem, *dropped]))
    samples = replace(
        complete_samples(recording.activity, recording.trial, recording.variables, loaded.gaps),
        angles=[name for name, variable in variables.items() if variable.is_angle],
        labels={name: variable.labels for name, variable in variables.items() if variable.labels},
    )

    trials, word = samples.trial.max() + 1, "trials" if loaded.has_trials else "blocks of time"
    lines = [f"Read {len(samples.rows):,} samples of {units.sum():,} units in {trials:,} {word}.", *dropped]
    counts = {
        "Units dropped for having no value": (~units).sum(),
        "Trials left with no sample": pd.Series(recording.trial).nunique() - trials,
    }
    lines += [f"{what}: {count:,}." for what, count in counts.items() if count]
    lines += [*loaded.notes, *(variable.note for variable in variables.values() if variable.note)]

    are_counts = bool(loaded.bin_seconds) or ((is_sequence or bool(smooth)) and _are_counts(samples))
    if smooth is None:
        bins = SMOOTHING_SECONDS / loaded.bin_seconds if loaded.bin_seconds else SMOOTHING_BINS
        smooth = min(bins, MOST_BINS) * are_counts
    if smooth:
        samples = samples.smoothed(smooth, root=are_counts)
        lines.append(
            f"The {'square root of the spike counts' if are_counts else 'activity'} is smoothed within "
            f"{word} by a Gaussian with a standard deviation of {smooth:.3g} bins. --smooth 0 leaves it raw."
        )
    return samples, lines


def _are_counts(samples: Samples) -> bool:
    """Rows with exactly one 1 are a code for states, and not spikes."""
    some = samples.activity[:: -(-len(samples.activity) // 2000)]
    is_sparse = (some == 0).mean() >= LEAST_EMPTY and (some.sum(1) != 1).any()
    return bool(is_sparse and not (some % 1).any() and samples.activity.min() >= 0)
