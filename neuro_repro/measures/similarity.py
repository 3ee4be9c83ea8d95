"""How alike two populations' responses [conditions, units] are. The populations may differ in size."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy
from scipy.spatial.distance import pdist, squareform

from neuro_repro.measures.conditions import Responses
from neuro_repro.measures.samples import Flags
from neuro_repro.measures.statistics import CORRELATION, LEVEL, SHARE, Floats
from neuro_repro.streams import stream

MEASURES = ["rsa", "cka"]
RANGES = dict(zip(MEASURES, (CORRELATION, SHARE), strict=True))
RESAMPLES, SHUFFLES, SPLITS = 200, 999, 50
TASK, PARTIAL, CEILING = "task variables", "task variables partialled out", "noise ceiling"


def gram(responses: Floats) -> Floats:
    """The products of the responses, after each unit's mean over the conditions is taken away."""
    centred = responses - responses.mean(0)
    return centred @ centred.T


def dissimilarities(products: Floats) -> Floats:
    """1 minus the cosine of each two conditions, from 0 to 2. The mean response is at 1 from all others."""
    lengths = np.sqrt(np.diag(products))
    lengths = np.where(lengths > 0, lengths, 1)
    return 1 - products / lengths / lengths[:, None]


class Pattern:
    """Mean responses, NaN in a condition that was not visited, as the measures see them."""

    def __init__(self, responses: Floats) -> None:
        self.visited: Flags = np.asarray(np.isfinite(responses).all(1))
        self._responses = responses
        self._known: dict[bytes, tuple[Floats, Floats]] = {}

    def over(self, conditions: Flags) -> tuple[Floats, Floats]:
        """The ranks of the pairs' dissimilarities less their mean, and the Gram matrix; each of length 1."""
        if (key := conditions.tobytes()) not in self._known:
            products = gram(self._responses[conditions])
            # Rounding keeps ties, of which one variable alone has many.
            ranks = _ranks(_pairs(dissimilarities(products)).round(12))
            self._known[key] = _unit(ranks), _unit(products)
        return self._known[key]


def _pairs(matrix: Floats | Flags) -> Any:
    return squareform(matrix, checks=False)


def _ranks(values: Floats) -> Floats:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts + len(values)) / 2)[places]


def _unit(values: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return values / np.linalg.norm(values)


def _alike(first: Pattern, second: Pattern, within: Flags | bool = True) -> Floats:
    both = first.visited & second.visited & within
    if both.sum() < 3:
        return np.full(len(MEASURES), np.nan)
    return np.array([np.vdot(*pair) for pair in zip(first.over(both), second.over(both), strict=True)])


def similarities(first: Floats, second: Floats) -> Floats:
    """RSA and CKA, over the conditions that both have.

    RSA is Spearman's correlation of the dissimilarities (Kriegeskorte et al. 2008), and linear CKA the
    cosine of the Gram matrices (Kornblith et al. 2019).
    """
    return _alike(Pattern(first), Pattern(second))


class Task(Pattern):
    """A population whose units are just the variables. Each code is one's [conditions, columns]."""

    def __init__(self, codes: Sequence[Floats]) -> None:
        super().__init__(np.hstack(codes))
        distances = [pdist(code) for code in [*codes, self._responses][: 2 * len(codes) - 1]]
        self._distances = np.array([[_ranks(each.round(12)) for each in distances], distances])

    def partialled_out(self, first: Pattern, second: Pattern) -> Floats:
        """Partial correlations over the pairs of conditions: of RSA's ranks, and of CKA's products.

        Held constant are the variables' own, the distances along each variable and along all, and the part
        of each side's that its least-squares fit to the variables gives. Without the last, two noisy linear
        codes would stay alike. The Gram matrices' diagonals are left out, since noise alone makes them alike.
        """
        both = first.visited & second.visited
        if both.sum() < 3:
            return np.full(len(MEASURES), np.nan)
        seen = [pattern.over(both) for pattern in (first, second, self)]
        ranks, products = [own for own, _ in seen], [_pairs(own) for _, own in seen]
        axes = scipy.linalg.orth(self._responses[both] - self._responses[both].mean(0), 1e-9)
        if axes.shape[1] < len(axes) - 1:  # A label for each condition would fit anything.
            for _, own in seen[:2]:
                fitted, lengths = axes @ (axes.T @ own @ axes) @ axes.T, np.sqrt(np.diag(own)).clip(1e-12)
                ranks.append(_ranks(_pairs(fitted / lengths / lengths[:, None]).round(12)))
                products.append(_pairs(fitted))
        distances = self._distances[..., _pairs(np.outer(both, both))]
        return np.array(
            [_partial([*own, *held]) for own, held in zip((ranks, products), distances, strict=True)]
        )


def _partial(rows: list[Floats]) -> float:
    """The correlation of the first two rows, given the others. It is 0 if those explain either."""
    with np.errstate(invalid="ignore", divide="ignore"):
        r: Any = np.nan_to_num(np.corrcoef(rows))
    rest = r[:2, :2] - r[:2, 2:] @ np.linalg.pinv(r[2:, 2:], 1e-9, hermitian=True) @ r[2:, :2]
    return 0.0 if np.diag(rest).min() < 1e-6 else rest[0, 1] / np.sqrt(rest[0, 0] * rest[1, 1])


def split_half(side: Responses, half: Flags, weights: Floats | float = 1.0) -> Floats:
    """The likeness of the trials in `half` to the others."""
    return similarities(side.means(half * weights), side.means(~half * weights))


def ceiling(reliability: Floats) -> Floats:
    """What the noiseless pattern would reach against all trials: sqrt(2r / (1 + r)), from the halves' r.

    2r / (1 + r) is Spearman and Brown's reliability of the whole.
    """
    reliability = reliability.clip(0, 1)
    return np.sqrt(2 * reliability / (1 + reliability))


def compare_responses(
    first: Responses, second: Responses, untrained: Mapping[str, Responses], task: Task, seed: int
) -> pd.DataFrame:
    """A row for each comparison and measure. `untrained` may hold a twin of "first", of "second", or both.

    Intervals are 1.96 standard deviations of a bootstrap over trials. Its percentiles would lie too low,
    because resampling adds noise. The shuffle's interval holds 95% of the shuffles.
    """
    sides = {"first": first, "second": second} | {
        f"untrained {name}": twin for name, twin in untrained.items()
    }
    whole = {name: Pattern(side.means()) for name, side in sides.items()}
    splitting = stream(seed, "compare/halves")

    def measured(weights: dict[str, Floats], splits: int) -> dict[str, Floats]:
        patterns = whole | {name: Pattern(sides[name].means(own)) for name, own in weights.items()}
        ours, theirs = patterns["first"], patterns["second"]
        found = {"observed": _alike(ours, theirs)}
        for name, other in {"first": theirs, "second": ours}.items():
            if twin := patterns.get(f"untrained {name}"):
                both = twin.visited & patterns[name].visited
                trained, control = (_alike(side, other, both) for side in (patterns[name], twin))
                found |= {f"untrained {name}": control, f"observed minus untrained {name}": trained - control}
        found[TASK] = _alike(task, theirs, ours.visited)
        found[f"observed minus {TASK}"] = found["observed"] - found[TASK]
        found[PARTIAL] = task.partialled_out(ours, theirs)
        halves = (splitting.permutation(second.trials) % 2 == 0 for _ in range(splits * second.has_repeats))
        reliabilities = np.array([split_half(second, half, weights.get("second", 1.0)) for half in halves])
        return found | {
            CEILING: ceiling(np.ma.masked_invalid(reliabilities.reshape(-1, 2)).mean(0).filled(np.nan))
        }

    def resample(name: str, number: int) -> Floats:
        trials = sides[name].trials
        drawn = stream(seed, f"compare/{name}/{number}").integers(trials, size=trials)
        return np.bincount(drawn, minlength=trials).astype(float)

    values, repeated = measured({}, SPLITS), [name for name, side in sides.items() if side.has_repeats]
    draws = [
        measured({name: resample(name, number) for name in repeated}, 1)
        for number in range(RESAMPLES * bool(repeated))
    ]
    rows = [row for name in values for row in _with_intervals(name, values[name], [d[name] for d in draws])]
    shuffles = _shuffled(whole["first"], whole["second"], stream(seed, "compare/shuffle"))
    for observed, own in zip(rows[: len(MEASURES)], shuffles.T, strict=True):
        low, high = np.quantile(own, [LEVEL / 2, 1 - LEVEL / 2])
        rows.append(observed | {"comparison": "shuffled", "value": own.mean(), "low": low, "high": high})
        observed["p"] = (1 + (~(own < observed["value"])).sum()) / (1 + SHUFFLES)
    return pd.DataFrame(rows)


def _with_intervals(name: str, values: Floats, draws: list[Floats]) -> list[dict[str, Any]]:
    spreads = pd.DataFrame(draws, columns=MEASURES, dtype=float).std()
    rows = []
    for measure, value in zip(MEASURES, values, strict=True):
        least, most = CORRELATION if name == PARTIAL else SHARE if name == CEILING else RANGES[measure]
        least, most = (least - most, most - least) if " minus " in name else (least, most)
        half = scipy.special.ndtri(1 - LEVEL / 2) * spreads[measure]
        low, middle, high = np.clip([value - half, value, value + half], least, most)
        rows.append({"comparison": name, "measure": measure, "value": middle, "low": low, "high": high})
    return rows


def _shuffled(first: Pattern, second: Pattern, random: np.random.Generator) -> Floats:
    """[shuffles, measures], with the first's conditions in random orders."""
    (ranks, products), (other_ranks, other_products) = first.over(first.visited), second.over(second.visited)
    ours = np.array([squareform(ranks), products])
    theirs = np.array([squareform(other_ranks) / 2, other_products])
    orders = (random.permutation(len(products)) for _ in range(SHUFFLES))
    return np.array([np.einsum("mij,mij->m", ours.take(o, 1).take(o, 2), theirs) for o in orders])
