"""How alike two populations' responses [conditions, units] are. The populations may differ in size."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy

from neuro_repro.measures.conditions import Responses
from neuro_repro.measures.statistics import CORRELATION, LEVEL, SHARE, Floats
from neuro_repro.streams import stream

MEASURES = ["rsa", "cka"]
RANGES = dict(zip(MEASURES, (CORRELATION, SHARE), strict=True))
RESAMPLES, SHUFFLES = 200, 999


def gram(responses: Floats) -> Floats:
    """The products of the responses, after each unit's mean over the conditions is taken away."""
    centred = responses - responses.mean(0)
    return centred @ centred.T


def dissimilarities(products: Floats) -> Floats:
    """1 minus the cosine of each two conditions, from 0 to 2. The mean response is at 1 from all others."""
    lengths = np.sqrt(np.diag(products))
    lengths = np.where(lengths > 0, lengths, 1)
    return 1 - products / lengths / lengths[:, None]


def _signatures(responses: Floats) -> Floats:
    """Two matrices of length 1, whose products with another population's are the measures.

    RSA is Spearman's correlation of the dissimilarities (Kriegeskorte et al. 2008), and linear CKA the
    cosine of the Gram matrices (Kornblith et al. 2019).
    """
    products = gram(responses)
    above, ranks = np.triu_indices(len(products), 1), np.zeros_like(products)
    ranks[above] = scipy.stats.rankdata(dissimilarities(products)[above]) - (len(above[0]) + 1) / 2
    both = np.stack([ranks + ranks.T, products])
    with np.errstate(invalid="ignore"):
        return both / np.linalg.norm(both, axis=(1, 2), keepdims=True)


def similarities(first: Floats, second: Floats) -> Floats:
    """RSA and CKA, over the conditions that both have."""
    both = np.isfinite(first).all(1) & np.isfinite(second).all(1)
    if both.sum() < 3:
        return np.full(len(MEASURES), np.nan)
    return (_signatures(first[both]) * _signatures(second[both])).sum((1, 2))


def compare_responses(
    first: Responses, second: Responses, untrained: Mapping[str, Responses], seed: int
) -> pd.DataFrame:
    """A row for each comparison and measure. `untrained` may hold a twin of "first", of "second", or both.

    Intervals are 1.96 standard deviations of a bootstrap over trials. Its percentiles would lie too low,
    because resampling adds noise. The shuffle's interval holds 95% of the shuffles.
    """
    sides = {"first": first, "second": second} | {
        f"untrained {name}": twin for name, twin in untrained.items()
    }

    def measured(means: dict[str, Floats]) -> dict[str, Floats]:
        found = {"observed": similarities(means["first"], means["second"])}
        for name in untrained:
            other = "second" if name == "first" else "first"
            twin = means[f"untrained {name}"]
            both = np.isfinite(twin).all(1) & np.isfinite(means[name]).all(1)
            trained, control = (similarities(side[both], means[other][both]) for side in (means[name], twin))
            found |= {f"untrained {name}": control, f"observed minus untrained {name}": trained - control}
        return found

    def resampled(name: str, number: int) -> Floats:
        if not sides[name].has_repeats:
            return means[name]
        trials = sides[name].trials
        drawn = stream(seed, f"compare/{name}/{number}").integers(trials, size=trials)
        return sides[name].means(np.bincount(drawn, minlength=trials).astype(float))

    means = {name: side.means() for name, side in sides.items()}
    draws = [
        measured({name: resampled(name, number) for name in sides})
        for number in range(RESAMPLES * any(side.has_repeats for side in sides.values()))
    ]
    rows: list[dict[str, Any]] = []
    for name, values in measured(means).items():
        halves = (
            scipy.stats.norm.ppf(1 - LEVEL / 2)
            * pd.DataFrame([draw[name] for draw in draws], columns=MEASURES, dtype=float).std().to_numpy()
        )
        is_difference = " minus " in name
        rows += [
            {
                "comparison": name,
                "measure": measure,
                "value": value,
                "low": np.maximum(value - half, RANGES[measure][0] - is_difference * RANGES[measure][1]),
                "high": np.minimum(value + half, RANGES[measure][1] - is_difference * RANGES[measure][0]),
            }
            for measure, value, half in zip(MEASURES, values, halves, strict=True)
        ]

    ours, theirs, random = (
        _signatures(means["first"]),
        _signatures(means["second"]),
        stream(seed, "compare/shuffle"),
    )
    orders = (random.permutation(ours.shape[1]) for _ in range(SHUFFLES))
    shuffles = np.array([(ours[:, order][:, :, order] * theirs).sum((1, 2)) for order in orders])
    for observed, values in zip(rows[: len(MEASURES)], shuffles.T, strict=True):
        low, high = np.quantile(values, [LEVEL / 2, 1 - LEVEL / 2])
        rows.append(observed | {"comparison": "shuffled", "value": values.mean(), "low": low, "high": high})
        observed["p"] = (1 + (~(values < observed["value"])).sum()) / (1 + SHUFFLES)
    return pd.DataFrame(rows)
