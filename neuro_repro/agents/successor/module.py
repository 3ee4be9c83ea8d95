"""Learns the successor representation by expected SARSA."""

import numpy as np

from neuro_repro.agents.module import LOG, OneSeedModule, Outcome, log_columns
from neuro_repro.agents.successor.agent import Successor, Tables, places_in, steps_per_score
from neuro_repro.files import Arrays
from neuro_repro.spec.phase import History, Phase
from neuro_repro.streams import stream


class SuccessorModule(OneSeedModule):
    """Trains one seed. One of Lightning's steps gives one score."""

    @staticmethod
    def start(history: History, seed: int, previous: Arrays | None) -> Arrays:
        phase = history[-1]
        weights = {name: np.zeros(shape, np.float32) for name, shape in phase.parameter_shapes.items()}
        kept = {name: array for name, array in phase.kept(previous or {}).items() if name in weights}
        return weights | kept | {"log": np.zeros((0, len(LOG))), "position": np.zeros(4, np.int64)}

    @staticmethod
    def state_from(phase: Phase, weights: Arrays) -> Arrays:
        return weights

    def load(self, states: dict[int, Arrays]) -> None:
        ((self.seed, state),) = states.items()
        # In this order of memory, `Tables` holds views, and a place's entries lie together.
        self.state = {name: array.copy("F") for name, array in state.items()}
        self.agent, self.mdp = self.phase.agent_as(Successor), self.phase.env.mdp(self.seed)
        self.tables, self.places = Tables(self.state), places_in(self.mdp.images)
        self._tested: tuple[bytes, list[float]] = b"", []

    def training_step(self, *_: object) -> None:
        phase, mdp, log = self.phase, self.mdp, self.state["log"]
        random = stream(self.seed, f"{len(self.history) - 1}/explore/{len(log)}")
        state, age, episodes, steps = self.state["position"].tolist()
        goal = len(log) + 1 if phase.episodes else min(phase.length, steps + steps_per_score(phase))
        while (episodes if phase.episodes else steps) < goal:
            state = state if age else int(random.choice(mdp.starts))
            explores = random.random() < self.agent.epsilon
            action = random.integers(phase.env.actions) if explores else self._best(state, random)
            self._learn(state, int(action))
            age = 0 if mdp.ends[state, action] else (age + 1) % mdp.time_limit
            state, episodes, steps = mdp.successors[state, action], episodes + (not age), steps + 1
        self.state["position"][:] = state, age, episodes, steps
        row = [len(log) if phase.episodes else episodes, steps, *self._test()]
        self.state["log"] = np.vstack([log, row])
        self.optimizers().step()  # type: ignore[union-attr]
        self.log_rows({self.seed: dict(zip(LOG, row, strict=True))})
        if (number := len(log) if phase.episodes else steps) in phase.checkpoints:
            self.checkpoints[self.seed, number] = self.plain_weights(self.seed)
        if not self.remaining():
            self.outcomes[self.seed] = Outcome(self.state, log_columns(LOG, self.state["log"]), steps, steps)

    def _best(self, state: int, random: np.random.Generator) -> int:
        """Ties are drawn, so that it explores before it has met a reward."""
        values = self.tables.values(self.places[state])
        return int(random.choice(np.flatnonzero(values == values.max())))

    def _learn(self, state: int, action: int) -> None:
        """M(s, a) moves towards onehot(s') + discount x the policy's mean M(s', a'); R(s') towards r."""
        agent, mdp, tables = self.agent, self.mdp, self.tables
        place, entered = self.places[state], self.places[mdp.successors[state, action]]
        if "successor" not in self.phase.freeze:
            target = np.zeros_like(tables.rewards)
            if not mdp.ends[state, action]:
                target += agent.discount * agent.epsilon * tables.entries[entered].mean(0)
                if agent.epsilon < 1:
                    values = tables.values(entered)
                    greedy = tables.entries[entered, values == values.max()].mean(0)
                    target += agent.discount * (1 - agent.epsilon) * greedy
            target[entered] += entered != place  # Walking into a wall enters nothing, and pays nothing.
            tables.entries[place, action] += agent.learning_rate * (target - tables.entries[place, action])
        if "reward" not in self.phase.freeze and entered != place:
            error = mdp.rewards[state, action] - tables.rewards[entered]
            tables.rewards[entered] += agent.reward_rate * error

    def _test(self) -> list[float]:
        """The greedy policy's mean score, return and length, over all starts."""
        policy = self.tables.values(self.places).argmax(1)
        if policy.tobytes() != self._tested[0]:
            self._tested = policy.tobytes(), [part.mean() for part in self.mdp.greedy_episodes(policy)]
        return self._tested[1]

    def remaining(self) -> float:
        _, _, episodes, steps = self.state["position"].tolist()
        return 1 - (episodes if self.phase.episodes else steps) / self.phase.length
