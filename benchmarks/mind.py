"""Times MIND on synthetic place cells, on one core.

Run with: python benchmarks/mind.py [CASE...]
"""

import resource
import sys
import time
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from neuro_repro import MIND
from neuro_repro.streams import stream
from neuro_repro.workers import workers

# For each case: steps, units, the noise on each unit, and MIND's settings. Noise adds principal components.
CASES: dict[str, tuple[int, int, float, dict[str, Any]]] = {
    "small": (2000, 60, 0.05, {"n_trees": 10, "leaf_size": 40, "n_landmarks": 300}),
    "paper": (37_500, 180, 0.04, {}),
    "noisy": (37_500, 180, 0.15, {}),
    "tenfold": (375_000, 180, 0.04, {}),
    "deep": (375_000, 180, 0.04, {"leaf_size": 500}),
}
TRIAL_STEPS = 250


def place_cells(steps: int, units: int, noise: float) -> np.ndarray:
    """A random walk in a square, seen through Gaussian fields."""
    rng = stream(0, "place cells")
    centres = rng.uniform(-1, 1, (units, 2))
    position = abs(rng.normal(0, 0.08, (steps, 2)).cumsum(0) % 4 - 2) - 1
    activity = noise * rng.standard_normal((steps, units), np.float32)
    for first in range(0, steps, 10_000):
        rows = slice(first, first + 10_000)
        activity[rows] += np.exp(-cdist(position[rows], centres, "sqeuclidean") / (2 * 0.25**2))
    return activity


def measure(case: str) -> str:
    steps, units, noise, settings = CASES[case]
    activity, trials = place_cells(steps, units, noise), np.arange(steps) // TRIAL_STEPS
    MIND(n_trees=1).fit(activity[:100])  # Compiles the kernels.
    start = time.process_time()
    model = MIND(**settings).fit_distances(activity, trials)
    distances = time.process_time() - start
    model.in_dimensions([3])
    whole = time.process_time() - start
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )
    return (
        f"{case:8} {steps:7,} x {units:3}, {len(model.pca_.variances):3} components: distances "
        f"{distances:6.2f} CPU-s, with embedding and maps {whole:6.2f} CPU-s, peak {gigabytes:.2f} GB"
    )


def main() -> None:
    for case in sys.argv[1:] or CASES:
        with workers(1) as pool:  # A new process, so that the peak memory is this case's.
            print(pool.call(measure, case), flush=True)


if __name__ == "__main__":
    main()
