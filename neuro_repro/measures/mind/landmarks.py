"""Landmarks: states that cover all the others evenly."""

import numpy as np

from neuro_repro.measures.mind.states import Indices
from neuro_repro.measures.statistics import Floats

# As a share of the largest squared length. Single precision cannot tell closer states apart.
RESOLUTION = 1e-6


def farthest_points(states: Floats, count: int, rng: np.random.Generator) -> Indices:
    """From a random state, keeps adding the one farthest from those chosen. Stops if only repeats remain."""
    squares = np.einsum("ij,ij->i", states, states)
    to_chosen = np.full_like(squares, np.inf)
    chosen, same = [int(rng.integers(len(states)))], RESOLUTION * squares.max()
    while len(chosen) < count:
        newest = chosen[-1]
        np.minimum(to_chosen, squares + squares[newest] - states @ (2 * states[newest]), out=to_chosen)
        to_chosen[newest] = 0
        if to_chosen.max() <= same:
            break
        chosen.append(int(to_chosen.argmax()))
    return np.array(chosen)
