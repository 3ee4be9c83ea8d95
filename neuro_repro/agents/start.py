"""The module that takes a run through a phase, and its first state."""

import numpy as np

from neuro_repro.agents.module import AgentModule, Outcome
from neuro_repro.agents.play import endings
from neuro_repro.errors import InputError
from neuro_repro.files import Arrays, read_arrays
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.phase import History, Phase

EPISODES_PER_STEP = 50


def module_of(phase: Phase) -> type[AgentModule]:
    return phase.agent.module(phase.env) if phase.learn else PlayModule


def first_state(history: History, seed: int, previous: Arrays | None) -> Arrays:
    """`previous` is the state after the last phase that learned, if there is one."""
    phase = history[-1]
    learner = phase.agent.module(phase.env)
    if previous is None and (source := phase.sources.get(seed)):
        saved = Checkpoint(read_arrays(source.path)[0], phase, seed)
        if saved.sha256 != source.sha256:
            raise InputError(f"{source.path}: this file has changed since the spec was read. Run again.")
        kept = {
            name: array for name, array in saved.weights.items() if name.partition(".")[0] not in phase.reset
        }
        previous = learner.state_from(phase, kept)
    state = learner.start(history, seed, previous)
    return (
        state
        if phase.learn
        else learner(history, {seed: state}).plain_weights(seed) | {"log": np.zeros((0, 3))}
    )


class PlayModule(AgentModule):
    """Scores one seed's episodes, and changes no weight. All runs with that seed meet the same trials."""

    @staticmethod
    def start(history: History, seed: int, previous: Arrays | None) -> Arrays:
        return first_state(history, seed, previous)

    def load(self, states: dict[int, Arrays]) -> None:
        ((self.seed, state),) = states.items()
        self.state = dict(state)

    def training_step(self, *_: object) -> None:
        done, agent = len(self.state["log"]), Checkpoint(self.plain_weights(self.seed), self.phase, self.seed)
        episodes = range(done, self.phase.length)[:EPISODES_PER_STEP]
        rows = [
            (info["score"], reward, steps)
            for reward, info, steps in endings(agent, episodes, self.seed, as_trained=True)
        ]
        self.state["log"] = np.vstack([self.state["log"], rows])
        score, reward, length = self.state["log"].T.astype(np.float32)
        steps = self.state["log"][:, 2].astype(np.int64).cumsum()
        log = {
            "episode": np.arange(len(steps)),
            "step": steps,
            "score": score,
            "reward": reward,
            "length": length,
        }
        self.log_rows(
            {self.seed: {name: column[-1] for name, column in log.items()} | {"score": score.mean()}}
        )
        if not self.remaining():
            self.checkpoints[self.seed, self.phase.length - 1] = agent.weights
            self.outcomes[self.seed] = Outcome({}, log, 0, int(steps[-1]))

    def plain_weights(self, seed: int) -> Arrays:
        return {name: self.state[name] for name in self.phase.parameter_shapes}

    def states(self) -> dict[int, Arrays]:
        return {self.seed: self.state} if self.remaining() else {}

    def remaining(self) -> float:
        return 1 - len(self.state["log"]) / self.phase.length
