"""The values of a task's states, worked out only where they are about to be read."""

from collections.abc import Callable

import numpy as np

from neuro_repro.agents.dqn.experience import (
    POSITION,
    STAGE,
    START,
    TEST_NEXT,
    UPDATES,
    Runs,
    Tables,
    best_action,
)
from neuro_repro.files import Array, Arrays


class ValueTable:
    def __init__(
        self, stack: Arrays, evaluate: Callable[[Array, int], Array], at_once: int, target_every: int
    ) -> None:
        """`evaluate` takes at most `at_once` states [runs, n] and the first run's number."""
        self._evaluate, self._at_once, self._target_every = evaluate, at_once, target_every
        self._values = np.zeros_like(stack["target_values"])
        self._runs = np.arange(len(self._values))[:, None]
        self._filled_at = np.full(len(self._values), -1)

    def refreshed(self, runs: Runs, tables: Tables) -> Array:
        """Up to date wherever the runs' next step, test or target copy reads it."""
        updates, position = runs.counters[:, UPDATES], runs.counters[:, [POSITION]]
        needs_all = (updates % self._target_every == 0) | (self._filled_at < 0)
        for run in np.flatnonzero(needs_all & (self._filled_at != updates)).tolist():
            self._fill(run, np.arange(self._values.shape[1], dtype=np.int32))
            self._filled_at[run] = updates[run]
        is_tested = runs.counters[:, STAGE] == TEST_NEXT
        for run in np.flatnonzero(is_tested & (self._filled_at != updates)).tolist():
            self._fill_greedy_paths(run, tables)
        ahead = tables.successors[self._runs, position][:, 0]
        near = np.hstack([position, runs.counters[:, [START]], ahead]).astype(np.int32)
        self.put(near, self._evaluate(near, 0))
        return self._values

    def _fill(self, run: int, states: Array) -> None:
        for first in range(0, len(states), self._at_once):
            some = states[first : first + self._at_once]
            self._values[run, some] = self._evaluate(some[None], run)[0]

    def _fill_greedy_paths(self, run: int, tables: Tables) -> None:
        """All that a test reads, and the first step of the next episode."""
        starts, successors = tables.starts[run], tables.successors[run]
        seen: set[int] = set()
        ahead = {*starts.tolist(), *successors[starts].ravel().tolist()}
        while ahead:
            self._fill(run, np.array(list(ahead), np.int32))
            seen |= ahead
            ahead = {int(successors[state, best_action(self._values, run, state)]) for state in ahead} - seen

    def put(self, states: Array, values: Array) -> None:
        self._values[self._runs, states] = values
