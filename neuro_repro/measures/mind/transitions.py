"""The probability of stepping from one landmark to another."""

from collections.abc import Iterable

import numpy as np
from scipy.special import log_softmax

from neuro_repro.measures.mind.forest import Node
from neuro_repro.measures.mind.ppca import Cloud
from neuro_repro.measures.mind.states import Indices
from neuro_repro.measures.statistics import Floats


def log_transitions(states: Floats, landmarks: Indices, trees: Iterable[Iterable[Node]]) -> Floats:
    """log P[i, j]: the median over trees of landmark j's log density in i's leaf, normalised over j."""
    points = states[landmarks]
    densities: list[Floats] = []
    leaf_of = []
    for leaves in trees:
        leaf_of.append(np.empty(len(landmarks), int))
        for leaf in leaves:
            leaf_of[-1][leaf.landmarks] = len(densities)
            # Summed afresh, since a tight leaf would be lost in the rounding of its ancestors' sums.
            densities.append(Cloud.of(states, leaf.successors, leaf.cloud.mean).log_density(points))
    table, middle = np.array(densities), [(len(leaf_of) - 1) // 2, len(leaf_of) // 2]
    # A vectorised sort of each row is several times faster than np.median.
    medians = [np.sort(table[own].T.copy())[:, middle].mean(1, dtype=float) for own in np.transpose(leaf_of)]
    return log_softmax(medians, axis=1)
