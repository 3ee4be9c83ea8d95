"""The module that takes a run through a phase, and its first state."""

import numpy as np

from neuro_repro.agents.module import LOG, AgentModule, OneSeedModule, Outcome, log_columns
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
        previous = learner.state_from(phase, phase.kept(saved.weights))
    state = learner.start(history, seed, previous)
    if phase.learn:
        return state
    return learner(history, {seed: state}).plain_weights(seed) | {"log": np.zeros((0, len(LOG)))}


class PlayModule(OneSeedModule):
    """Scores one seed's episodes, and changes no weight. All runs with that seed meet the same trials."""

    @staticmethod
    def start(history: History, seed: int, previous: Arrays | None) -> Arrays:
        return first_state(history, seed, previous)

    def training_step(self, *_: object) -> None:
        log, agent = self.state["log"], Checkpoint(self.plain_weights(self.seed), self.phase, self.seed)
        episodes = range(len(log), self.phase.length)[:EPISODES_PER_STEP]
        played = endings(agent, episodes, self.seed, as_trained=True)
        rows, step = [], int(log[-1, LOG.index("step")]) if len(log) else 0
        for episode, (reward, info, length) in zip(episodes, played, strict=True):
            step += length
            rows.append((episode, step, info["score"], reward, length))
        self.state["log"] = log = np.vstack([log, rows])
        mean_score = log[:, LOG.index("score")].mean()
        self.log_rows({self.seed: dict(zip(LOG, rows[-1], strict=True)) | {"score": mean_score}})
        if not self.remaining():
            self.checkpoints[self.seed, self.phase.length - 1] = agent.weights
            self.outcomes[self.seed] = Outcome({}, log_columns(LOG, log), 0, step)

    def remaining(self) -> float:
        return 1 - len(self.state["log"]) / self.phase.length
