"""Acting, testing, and the replay, for a stack of runs on tabular tasks. The replay holds state numbers."""

from typing import NamedTuple

import numpy as np

from neuro_repro.files import Array
from neuro_repro.kernels.compiling import kernel

# A run's counters. EPISODE counts finished and tested episodes; STAGE is one of the three below.
POSITION, START, EPISODE, EPISODE_STEPS, EPISODE_UPDATES, STEPS, UPDATES, STORED, STAGE = range(9)
COUNTERS = 9
STEP_NEXT, TEST_NEXT, UPDATE_NEXT = range(3)
# A run's random streams.
STREAMS = ("explore", "sample", "test")
EXPLORE, SAMPLE, TEST = range(3)
# What is logged of the test episodes, as means.
TESTED = ("score", "reward", "length")
# Columns of the replay.
STATE, ACTION, NEXT_STATE, NEXT_ACTION = range(4)


class Rules(NamedTuple):
    epsilon: float
    batch_size: int
    time_limit: int
    test_episodes: int
    test_steps: int
    target_every: int
    goal_leads_to_start: bool
    bootstraps_endings: bool
    adjacent: bool


class Tables(NamedTuple):
    """The task of each run: see `Mdp`."""

    successors: Array
    rewards: Array
    ends: Array
    points: Array
    starts: Array
    test_starts: Array


class Runs(NamedTuple):
    """The part of each run's state that is not a network."""

    counters: Array
    streams: Array
    replay: Array  # [runs, capacity, 4]
    target_values: Array  # [runs, states, actions]: between copies the target network is this table
    steps: Array  # [runs, episodes]; this and the next two are the log
    tests: Array  # [runs, episodes, TESTED]
    losses: Array
    loss_sums: Array  # over the current episode


class Samples(NamedTuple):
    """A batch for each run. All but `states` are [sets, runs, batch], in the order of `Transitions`.

    With `sampling: adjacent` a second set holds the transitions stored just before those of the first.
    """

    states: Array  # [sets, this or the next, runs, batch]
    actions: Array
    next_actions: Array
    rewards: Array
    continues: Array
    next_values: Array


@kernel
def _random(streams: Array, run: int, stream: int) -> np.uint64:
    """32 bits of SplitMix64."""
    streams[run, stream] += np.uint64(0x9E3779B97F4A7C15)
    bits = streams[run, stream]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (bits ^ (bits >> np.uint64(31))) >> np.uint64(32)


@kernel
def _below(streams: Array, run: int, stream: int, bound: int) -> np.int64:
    return np.int64((_random(streams, run, stream) * np.uint64(bound)) >> np.uint64(32))


@kernel
def best_action(values: Array, run: int, state: int) -> int:
    best, highest = 0, values[run, state, 0]
    for action in range(1, values.shape[2]):
        value = values[run, state, action]
        best, highest = (action if value > highest else best), max(value, highest)
    return best


@kernel
def _choose(runs: Runs, values: Array, rules: Rules, run: int, state: int) -> int:
    if _random(runs.streams, run, EXPLORE) < rules.epsilon * 2.0**32:
        return _below(runs.streams, run, EXPLORE, values.shape[2])
    return best_action(values, run, state)


@kernel
def _step(runs: Runs, tables: Tables, values: Array, rules: Rules, run: int) -> None:
    counters, replay = runs.counters[run], runs.replay[run]
    is_first = counters[EPISODE_STEPS] == 0
    if is_first:
        start = tables.starts[run, _below(runs.streams, run, EXPLORE, tables.starts.shape[1])]
        counters[POSITION] = counters[START] = start
    state = counters[POSITION]
    action = _choose(runs, values, rules, run, state)
    if counters[STORED] and (rules.adjacent or not is_first):
        replay[(counters[STORED] - 1) % len(replay), NEXT_ACTION] = action

    ends = tables.ends[run, state, action]
    counters[POSITION] = tables.successors[run, state, action]
    item = replay[counters[STORED] % len(replay)]
    item[STATE], item[ACTION] = state, action
    item[NEXT_STATE] = counters[START] if ends and rules.goal_leads_to_start else counters[POSITION]
    # What the policy would do next. It stands if the episode is cut off here.
    item[NEXT_ACTION] = _choose(runs, values, rules, run, item[NEXT_STATE])
    counters[STORED] += 1
    counters[STEPS] += 1
    counters[EPISODE_STEPS] += 1
    if ends or counters[EPISODE_STEPS] == rules.time_limit:
        counters[EPISODE_STEPS] = 0
    counters[STAGE] = UPDATE_NEXT if counters[STORED] >= rules.batch_size else _after_update(counters)


@kernel
def _after_update(counters: Array) -> int:
    return STEP_NEXT if counters[EPISODE_STEPS] else TEST_NEXT


@kernel
def _test(runs: Runs, tables: Tables, values: Array, rules: Rules, run: int) -> None:
    """Scores the greedy policy and closes the episode's row in the log."""
    score, reward, length = 0.0, 0.0, 0
    for _ in range(rules.test_episodes):
        state = tables.test_starts[run, _below(runs.streams, run, TEST, tables.test_starts.shape[1])]
        points, steps = 0.0, rules.time_limit
        for step in range(rules.test_steps):
            action = best_action(values, run, state)
            points += tables.points[run, state, action]
            reward += tables.rewards[run, state, action]
            if tables.ends[run, state, action]:
                steps = step + 1
                break
            state = tables.successors[run, state, action]
        score, length = score + min(max(points, 0.0), 1.0), length + steps
    counters = runs.counters[run]
    episode = counters[EPISODE]
    runs.steps[run, episode] = counters[STEPS]
    for column, total in enumerate((score, reward, float(length))):
        runs.tests[run, episode, column] = total / rules.test_episodes
    for loss in range(runs.loss_sums.shape[1]):
        updates = counters[EPISODE_UPDATES]
        runs.losses[run, episode, loss] = runs.loss_sums[run, loss] / updates if updates else np.nan
        runs.loss_sums[run, loss] = 0
    counters[EPISODE], counters[EPISODE_UPDATES], counters[STAGE] = episode + 1, 0, STEP_NEXT


@kernel
def advance(runs: Runs, tables: Tables, values: Array, rules: Rules, is_checkpoint: Array) -> int:
    """Acts until every run is owed an update, and returns -1; or stops at a run that is due a checkpoint."""
    for run in range(len(values)):
        while runs.counters[run, STAGE] != UPDATE_NEXT:
            if runs.counters[run, STAGE] == STEP_NEXT:
                _step(runs, tables, values, rules, run)
            else:
                _test(runs, tables, values, rules, run)
                if is_checkpoint[runs.counters[run, EPISODE] - 1]:
                    return run
    return -1


@kernel
def sample(runs: Runs, tables: Tables, values: Array, rules: Rules, samples: Samples) -> None:
    """Draws each run's batch, but for its `next_values`, and counts its update."""
    states, actions, next_actions, drawn_rewards, continues, _ = samples
    replay, streams, target_values = runs.replay, runs.streams, runs.target_values
    rewards, ends, capacity = tables.rewards, tables.ends, runs.replay.shape[1]
    drawn, items = np.empty(rules.batch_size, np.int64), np.empty((rules.batch_size, 4), np.uint32)
    for run in range(len(values)):
        counters = runs.counters[run]
        if counters[UPDATES] % rules.target_every == 0:
            for state in range(values.shape[1]):
                for action in range(values.shape[2]):
                    target_values[run, state, action] = values[run, state, action]

        held = min(counters[STORED], capacity)
        oldest = (counters[STORED] - held) % capacity
        for i in range(rules.batch_size):
            drawn[i] = oldest + rules.adjacent + _below(streams, run, SAMPLE, held - rules.adjacent)
        for lag in range(len(states)):
            # In a loop of their own, the replay's cache misses overlap.
            for i in range(rules.batch_size):
                slot = np.uint64(drawn[i] - lag - (capacity if drawn[i] - lag >= capacity else 0))
                for column in range(4):
                    items[i, column] = replay[run, slot, column]
            for i in range(rules.batch_size):
                state, action, next_state = items[i, STATE], items[i, ACTION], items[i, NEXT_STATE]
                states[lag, 0, run, i], states[lag, 1, run, i] = state, next_state
                actions[lag, run, i], next_actions[lag, run, i] = action, items[i, NEXT_ACTION]
                drawn_rewards[lag, run, i] = rewards[run, state, action]
                continues[lag, run, i] = rules.bootstraps_endings or not ends[run, state, action]
        counters[UPDATES] += 1
        counters[EPISODE_UPDATES] += 1
        counters[STAGE] = _after_update(counters)


@kernel
def bootstrap(values: Array, target_values: Array, discount: float, samples: Samples) -> None:
    """Fills `next_values`: the target network values the action that the online network prefers."""
    states, next_values = samples.states, samples.next_values
    for lag in range(len(states)):
        for run in range(len(values)):
            for i in range(states.shape[3]):
                next_state = states[lag, 1, run, i]
                preferred = best_action(values, run, next_state)
                next_values[lag, run, i] = discount * target_values[run, next_state, preferred]
