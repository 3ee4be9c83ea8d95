"""The same DQN on any Gymnasium environment, whose images it cannot know beforehand."""

import hashlib

import numpy as np
import torch

from neuro_repro.agents.base import Agent, Journal, Outcome
from neuro_repro.agents.dqn.dense_stack import DenseStack
from neuro_repro.agents.dqn.experience import TESTED
from neuro_repro.agents.dqn.losses import Batch
from neuro_repro.agents.dqn.networks import FrameNetworks
from neuro_repro.agents.dqn.state import network_state
from neuro_repro.agents.dqn.update import Update
from neuro_repro.envs.gym import ImageEnv
from neuro_repro.files import Arrays
from neuro_repro.kernels.matrix import Array
from neuro_repro.spec.dqn import Dqn
from neuro_repro.spec.gym import Gym
from neuro_repro.spec.phase import History
from neuro_repro.streams import stream

EPISODES, STEPS, UPDATES, STORED = range(4)
TARGETS = ("encoder", "value")
REPLAY = {
    "digests": np.int64,
    "actions": np.int64,
    "rewards": np.float32,
    "continues": np.float32,
    "starts": bool,
}


class GymDqnModule(Agent):
    """Trains one seed, an episode at a time, since only between episodes can an environment be saved.

    The replay is a ring of frames. Where one `starts` a transition, the next frame is its outcome.
    """

    @staticmethod
    def start(history: History, seed: int, previous: Arrays | None) -> Arrays:
        phase = history[-1]
        agent, found = phase.agent_as(Dqn), phase.env_as(Gym).found
        # Even episodes of one step, which take two frames each, must fill a batch.
        size = max(agent.replay_size, 2 * agent.batch_size + 2)
        state = network_state(history, seed, previous)
        state |= {f"target.{name}": state[f"{name}.weights"] for name in TARGETS}
        state |= {name: np.zeros(size, dtype) for name, dtype in REPLAY.items()}
        state |= {"frames": np.zeros((size, *found.shape), found.dtype), "counters": np.zeros(4, np.int64)}
        state["log"] = np.zeros((phase.length, 1 + len(TESTED) + len(agent.losses.active)))
        if previous is not None and phase.keeps_replay_of(history[-2]):
            stored, held = previous["counters"][STORED], len(previous["starts"])
            kept = np.arange(max(0, stored - min(held, size)), stored) % held
            for name in ("frames", *REPLAY):
                state[name][: len(kept)] = previous[name][kept]
            state["counters"][STORED] = len(kept)
        return state

    def __init__(self, history: History, states: dict[int, Arrays], journal: Journal) -> None:
        super().__init__(history, states, journal)
        ((self.seed, state),) = states.items()
        self.phase, self.number, self.journal = history[-1], len(history) - 1, journal
        self.agent, self.task = self.phase.agent_as(Dqn), self.phase.env_as(Gym)
        self.state = {name: array.copy() for name, array in state.items()}
        self.counters, self.env, self.update = self.state["counters"], ImageEnv(self.task), Update(self.agent)

    def configure_optimizers(self) -> None:
        """The networks hold their own Adam."""

    def on_fit_start(self) -> None:
        stack = {name: array[None] for name, array in self.state.items()}
        self._targets = stack | {f"{name}.weights": stack[f"target.{name}"] for name in TARGETS}
        self.networks, self.target = self._networks(stack), self._networks(self._targets)

    def _networks(self, stack: Arrays) -> FrameNetworks | DenseStack:
        if self.device.type == "cpu":
            return FrameNetworks(self.phase, stack)
        return DenseStack(self.phase, stack, self.device)

    def teardown(self, stage: str) -> None:
        self.env.close()

    def training_step(self, *_: object) -> None:
        episode, updates = self.counters[[EPISODES, UPDATES]].tolist()
        self.env.np_random = stream(self.seed, f"{self.number}/trials/{episode}")
        random, loss_sums = (
            stream(self.seed, f"{self.number}/explore/{episode}"),
            np.zeros((1, len(self.agent.losses.active))),
        )
        slot, ended = self._store(self.env.reset()[0], random), False
        while not ended:
            frame, reward, terminated, truncated, _info = self.env.step(self.state["actions"][slot])
            self.state["rewards"][slot], self.state["continues"][slot] = reward, not terminated
            self.state["starts"][slot], ended = True, terminated or truncated
            slot = self._store(frame, random)
            self.counters[STEPS] += 1
            if len(starts := np.flatnonzero(self.state["starts"])) >= self.agent.batch_size:
                self._learn(random.choice(starts, self.agent.batch_size), loss_sums)
        losses = loss_sums[0] / (self.counters[UPDATES] - updates or np.nan)
        self.state["log"][episode] = self.counters[STEPS], *self._test(episode), *losses
        self.counters[EPISODES] += 1
        self._save(episode)

    def _images(self, frames: Array) -> Array:
        return frames.astype(np.float32) / np.float32(self.task.divisor)

    def _best(self, frame: Array) -> int:
        self.networks.show(self._images(frame[None]))
        return int(self.networks.evaluate(np.zeros((1, 1), np.int32)).argmax())

    def _store(self, frame: Array, random: np.random.Generator) -> int:
        """Also chooses the action in it. After a time limit, that is what the policy would have done."""
        state, slot = self.state, int(self.counters[STORED] % len(self.state["starts"]))
        explores = random.random() < self.agent.epsilon
        state["actions"][slot] = random.integers(self.task.actions) if explores else self._best(frame)
        state["frames"][slot], state["digests"][slot], state["starts"][slot] = frame, _digest(frame), False
        self.counters[STORED] += 1
        return slot

    def _learn(self, slots: Array, loss_sums: Array) -> None:
        state, networks = self.state, self.networks
        if self.counters[UPDATES] % self.agent.target_every == 0:
            networks.synchronise()
            for name in TARGETS:
                state[f"target.{name}"][...] = state[f"{name}.weights"]
            if isinstance(self.target, DenseStack):  # It holds a copy on the device.
                self.target = self._networks(self._targets)
        # Each distinct frame is encoded once.
        both = np.stack([slots, (slots + 1) % len(state["starts"])])
        _, first, numbers = np.unique(state["digests"][both], return_index=True, return_inverse=True)
        images, numbers = (
            self._images(state["frames"][both.ravel()[first]]),
            numbers[:, None].astype(np.int32),
        )
        for network in (networks, self.target):
            network.show(images)
        latent, next_latent = networks.encode(numbers)
        with torch.no_grad():
            preferred = networks.values(next_latent)[0].argmax(1).numpy(force=True)
        next_value = (
            self.agent.discount * self.target.evaluate(numbers[1])[0, np.arange(len(slots)), preferred]
        )
        columns = *state["actions"][both], state["rewards"][slots], state["continues"][slots], next_value
        batch = Batch.of(latent, next_latent, *(torch.from_numpy(c[None]).to(self.device) for c in columns))
        self.update(batch, networks, loss_sums)
        self.counters[UPDATES] += 1

    def _test(self, episode: int) -> Array:
        """The greedy policy's mean score, return and length."""
        self.env.np_random = stream(self.seed, f"{self.number}/test/{episode}")
        totals, policy = np.zeros(len(TESTED)), {}
        for _ in range(self.agent.test_episodes):
            frame, ended = self.env.reset()[0], False
            while not ended:
                if (digest := _digest(frame)) not in policy:
                    policy[digest] = self._best(frame)
                frame, reward, terminated, truncated, info = self.env.step(policy[digest])
                ended = terminated or truncated
                totals[1:] += reward, 1
            totals[0] += info["score"]
        return totals / self.agent.test_episodes

    def _save(self, episode: int) -> None:
        if episode in self.phase.checkpoints:
            self.journal.checkpoint(self.seed, episode, self.networks.weights_of(0))
        if not self.remaining():
            steps, *columns = self.state["log"].T
            names = [*TESTED, *(f"{name}_loss" for name in self.agent.losses.active)]
            log = {"episode": np.arange(len(steps)), "step": steps.astype(np.int64)}
            log |= {name: column.astype(np.float32) for name, column in zip(names, columns, strict=True)}
            self.journal.finish(
                self.seed, Outcome(self.state, log, *self.counters[[UPDATES, STEPS]].tolist())
            )

    def states(self) -> dict[int, Arrays]:
        self.networks.synchronise()
        return {self.seed: self.state} if self.remaining() else {}

    def remaining(self) -> float:
        return 1 - int(self.counters[EPISODES]) / self.phase.length


def _digest(frame: Array) -> int:
    return int.from_bytes(hashlib.sha256(frame.data).digest()[:8], "little", signed=True)
