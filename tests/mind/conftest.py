"""Recordings whose manifold is known."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist


@pytest.fixture(scope="session")
def place_cells():
    """Activity and position of a random walk in a box of some dimensions, or on a ring."""

    def make(shape, steps, units=40):
        rng, size = np.random.default_rng(0), 1 if shape == "ring" else shape
        walk = rng.normal(0, 0.1, (steps, size)).cumsum(0)
        position, centres = abs(walk % 4 - 2) - 1, rng.uniform(-1, 1, (units, size))
        if shape == "ring":
            position, centres = (np.c_[np.cos(a), np.sin(a)] for a in (2 * walk, np.pi * centres))
        fields = np.exp(-cdist(position, centres, "sqeuclidean") / (0.15 * size))
        return fields + rng.normal(0, 0.03, fields.shape), position

    return make
