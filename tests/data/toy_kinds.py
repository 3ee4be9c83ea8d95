"""An agent, a task and an analysis in one plug-in."""

import numpy as np

from neuro_repro.agents.module import AgentModule, Outcome
from neuro_repro.plugin import Actor, Agent, Analysis, Layer, Mdp, TabularTask
from neuro_repro.streams import stream


class Chain(TabularTask):
    """Action 1 leads on to a reward at the end, and action 0 back."""

    links: int = 4

    def mdp(self, seed):
        place = np.arange(self.links, dtype=np.int32)
        successors = np.column_stack([place - 1, place + 1]).clip(0, self.links - 1)
        ends = successors == self.links - 1
        return Mdp(
            images=np.eye(self.links, dtype=np.float32)[:, None],
            successors=successors,
            rewards=ends.astype(np.float32),
            ends=ends,
            points=ends.astype(float),
            starts=place[:1],
            time_limit=self.time_limit,
            variables={"place": place},
        )


class QLearner(Agent):
    """Linear Q-learning from random actions."""

    main_layer = "values.output"

    rate: float = 0.5

    def networks(self, task):
        return {"values": [Layer("output", "linear", int(np.prod(task.image_shape)), task.actions)]}

    def module(self, task):
        return _Module

    def actor(self, phase, weights, layers):
        return _Greedy(weights["values.output.weight"])


class _Greedy(Actor):
    def __init__(self, weight):
        self.weight = weight

    def act(self, frame, is_episode_start, random):
        self.values = self.weight @ frame.ravel()
        return self.values.argmax()

    def activity(self, layer):
        return self.values


class _Module(AgentModule):
    @staticmethod
    def start(history, seed, previous):
        weights = {name: np.zeros(shape, np.float32) for name, shape in history[-1].parameter_shapes.items()}
        return (previous or weights) | {"log": np.zeros((0, 5))}

    def load(self, states):
        ((self.seed, state),) = states.items()
        self.state = {name: array.copy() for name, array in state.items()}

    def training_step(self, *_):
        env, weight, log = (
            self.phase.env.make(self.seed),
            self.state["values.output.weight"],
            self.state["log"],
        )
        env.np_random = random = stream(self.seed, f"episode {len(log)}")
        (frame, info), steps = env.reset(), 0
        while "score" not in info:
            action, features = random.integers(len(weight)), frame.ravel()
            frame, reward, terminated, _, info = env.step(action)
            target = reward + 0.9 * (weight @ frame.ravel()).max() * (not terminated)
            weight[action] += self.phase.agent.rate * (target - weight[action] @ features) * features
            steps += 1
        row = [len(log), log[:, 4].sum() + steps, info["score"], reward, steps]
        self.state["log"] = np.vstack([log, row])
        columns = dict(
            zip(("episode", "step", "score", "reward", "length"), self.state["log"].T, strict=True)
        )
        self.log_rows({self.seed: dict(zip(columns, row, strict=True))})
        if len(log) in self.phase.checkpoints:
            self.checkpoints[self.seed, len(log)] = self.plain_weights(self.seed)
        if not self.remaining():
            self.outcomes[self.seed] = Outcome(self.state, columns, int(row[1]), int(row[1]))

    def plain_weights(self, seed):
        return {name: self.state[name].copy() for name in self.phase.parameter_shapes}

    def states(self):
        return {self.seed: self.state} if self.remaining() else {}

    def remaining(self):
        return 1 - len(self.state["log"]) / self.phase.length


class ValueAtStart(Analysis):
    measures = ("value",)
    needs = ("place",)

    def measure(self, recording):
        return {"value": recording.activity[recording.variables["place"] == 0].max()}
