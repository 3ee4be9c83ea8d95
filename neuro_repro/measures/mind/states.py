"""A recording as its distinct states and the steps between them."""

from typing import Any

import numpy as np
import numpy.typing as npt

from neuro_repro.measures.statistics import Floats

Indices = npt.NDArray[np.intp]


def distinct_states(activity: Floats) -> tuple[Indices, Indices]:
    """The row in which each distinct state first occurs, and the state of each row.

    Computing on each state once keeps repeats exactly equal, which matrix products would not.
    """
    rows = np.add(activity, 0.0, order="C")  # Adding zero turns -0.0 into 0.0.
    as_bytes = rows.view(f"V{rows.itemsize * rows.shape[1]}")[:, 0]
    _, first, state = np.unique(as_bytes, return_index=True, return_inverse=True)
    return np.sort(first), first.argsort().argsort()[state]


def steps_within(groups: npt.NDArray[Any]) -> Indices:
    """The rows whose next row is in the same group."""
    return np.flatnonzero(groups[:-1] == groups[1:])
