"""A tree that divides the states so that each leaf predicts the next state well."""

from collections.abc import Iterator
from dataclasses import dataclass

import numba
import numpy as np

from neuro_repro.measures.mind.ppca import Cloud
from neuro_repro.measures.mind.states import Indices
from neuro_repro.measures.statistics import Floats

# A sort key holds a state's height along a direction above these bits, and its successor in them.
# No two orders of such keys differ, so the fastest sort gives the same result on every CPU.
INDEX_BITS = 32
INDEX_MASK = (1 << INDEX_BITS) - 1
TOP_HEIGHT = 2.0**30
LEVELS_AT_ONCE = 8


@numba.njit(cache=True)
def best_cut(states: Floats, keys: Indices, mean: Floats, least: int) -> int:
    """How many of the sorted steps go left for the least squared error about the two means; 0 if none can.

    That cut has the greatest |sum of the left's offsets from the mean|^2 / (left count x right count).
    """
    count, size = len(keys), len(mean)
    running = np.zeros(-(-size // 4) * 4)
    best, most = 0, -1.0
    for left in range(1, count - least + 1):
        successor = states[keys[left - 1] & INDEX_MASK]
        for j in range(size):
            running[j] += successor[j] - mean[j]
        if left >= least and keys[left - 1] >> INDEX_BITS != keys[left] >> INDEX_BITS:
            a = b = c = d = 0.0  # Four sums in a fixed order run side by side without fastmath.
            for quarter in range(len(running) // 4):
                a += running[4 * quarter] ** 2
                b += running[4 * quarter + 1] ** 2
                c += running[4 * quarter + 2] ** 2
                d += running[4 * quarter + 3] ** 2
            gain = (a + b + c + d) / (left * (count - left))
            if gain > most:
                best, most = left, gain
    return best


@dataclass(frozen=True)
class Node:
    sources: Indices  # the state at the start of each step
    successors: Indices
    cloud: Cloud  # of the successors
    landmarks: Indices  # positions in the list of landmarks


@dataclass(frozen=True)
class Split:
    heights: Indices  # of every state
    gap: tuple[int, int]  # the heights on the two sides of the cut
    clouds: tuple[Cloud, Cloud]

    @property
    def loss(self) -> float:
        return self.clouds[0].loss + self.clouds[1].loss


class Forest:
    """Grows trees on the steps from `sources` to `successors`, which index single-precision `states`."""

    def __init__(
        self,
        states: Floats,
        sources: Indices,
        successors: Indices,
        landmarks: Indices,
        leaf_size: int,
        directions: int,
    ) -> None:
        self._states, self._landmarks = states, landmarks
        self._leaf_size, self._directions = leaf_size, directions
        self._radius = np.sqrt(np.einsum("ij,ij->i", states, states).max())
        cloud = Cloud.of(states, successors, states.mean(0))
        self._root = Node(sources, successors, cloud, np.arange(len(landmarks)))

    def leaves(self, rng: np.random.Generator) -> Iterator[Node]:
        """Grows one tree. Only the landmarks ever pass down it, so it yields the leaves that hold any."""
        nodes = [self._root]
        for heights in self._levels(rng):
            parents, nodes = nodes, []
            for node in parents:
                splits = [split for along in heights if (split := self._split(node, along))]
                best = min(splits, key=lambda split: split.loss, default=None)
                if best and best.loss < node.cloud.loss:
                    nodes += [child for child in self._children(node, best, rng) if len(child.landmarks)]
                else:
                    yield node
            if not nodes:
                return

    def _levels(self, rng: np.random.Generator) -> Iterator[Indices]:
        """Every state's height along each of a level's random directions.

        A level's nodes hold different steps, so they can share directions, and one product serves them all.
        """
        while True:
            directions = rng.standard_normal((LEVELS_AT_ONCE * self._directions, self._states.shape[1]))
            directions *= TOP_HEIGHT / self._radius / np.linalg.norm(directions, axis=1, keepdims=True)
            for heights in np.split(directions.astype(np.float32) @ self._states.T, LEVELS_AT_ONCE):
                yield heights.astype(np.intp)

    def _split(self, node: Node, heights: Indices) -> Split | None:
        if node.cloud.count < 2 * self._leaf_size:
            return None
        keys = heights[node.sources] << INDEX_BITS | node.successors
        keys.sort()
        cut = best_cut(self._states, keys, node.cloud.mean, self._leaf_size)
        if not cut:
            return None
        left_is_smaller = 2 * cut <= len(keys)
        rows = (keys[:cut] if left_is_smaller else keys[cut:]) & INDEX_MASK
        smaller = Cloud.of(self._states, rows, node.cloud.mean)
        larger = node.cloud.without(smaller)
        gap = (keys[cut - 1] >> INDEX_BITS, keys[cut] >> INDEX_BITS)
        return Split(heights, gap, (smaller, larger) if left_is_smaller else (larger, smaller))

    def _children(self, node: Node, split: Split, rng: np.random.Generator) -> Iterator[Node]:
        threshold = rng.integers(*split.gap)
        steps_right = split.heights[node.sources] > threshold
        landmarks_right = split.heights[self._landmarks[node.landmarks]] > threshold
        for right, cloud in enumerate(split.clouds):
            steps = np.flatnonzero(steps_right == right)
            yield Node(
                node.sources[steps], node.successors[steps], cloud, node.landmarks[landmarks_right == right]
            )
