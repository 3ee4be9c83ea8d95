"""The same DQN on any other task, whose images it cannot know beforehand."""

import hashlib

import numpy as np
import torch

from neuro_repro.agents.dqn.agent import Dqn
from neuro_repro.agents.dqn.dense_stack import DenseStack
from neuro_repro.agents.dqn.experience import TESTED
from neuro_repro.agents.dqn.networks import FrameNetworks
from neuro_repro.agents.dqn.state import kept_slots, layouts, network_state, state_from, weights_of
from neuro_repro.agents.dqn.update import Update
from neuro_repro.agents.module import LOG, OneSeedModule, Outcome, log_columns
from neuro_repro.agents.predictive import Batch
from neuro_repro.files import Array, Arrays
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


class FramesDqnModule(OneSeedModule):
    """Trains one seed, an episode at a time, since only between episodes can an environment be saved.

    The replay is a ring of frames. Where one `starts` a transition, the next frame is its outcome.
    """

    state_from = staticmethod(state_from)

    @staticmethod
    def start(history: History, seed: int, previous: Arrays | None) -> Arrays:
        phase = history[-1]
        agent = phase.agent_as(Dqn)
        # Even episodes of one step, which take two frames each, must fill a batch.
        size = max(agent.replay_size, 2 * agent.batch_size + 2)
        state = network_state(history, seed, previous)
        state |= {f"target.{name}": state[f"{name}.weights"] for name in TARGETS}
        state |= {name: np.zeros(size, dtype) for name, dtype in REPLAY.items()}
        state["frames"] = np.zeros((size, *phase.image), phase.env.dtype)
        state["counters"] = np.zeros(4, np.int64)
        state["log"] = np.zeros((phase.length, len(LOG) + len(agent.losses.active)))
        if previous is not None and history[:-1] and phase.keeps_replay_of(history[-2]):
            kept = kept_slots(previous["counters"][STORED], len(previous["starts"]), size)
            for name in ("frames", *REPLAY):
                state[name][: len(kept)] = previous[name][kept]
            state["counters"][STORED] = len(kept)
        return state

    def load(self, states: dict[int, Arrays]) -> None:
        super().load(states)
        state = self.state
        self.number, self.agent, self.task = len(self.history) - 1, self.phase.agent_as(Dqn), self.phase.env
        self.counters, self.update, self._image = self.state["counters"], Update(self.agent), self.phase.image
        self._columns = [*LOG, *(f"{name}_loss" for name in self.agent.losses.active)]
        # The slots that start a transition: rising up to the one written next, and falling back to it.
        slots, next_slot = np.flatnonzero(state["starts"]), self.counters[STORED] % len(state["starts"])
        self._this_lap = slots[slots < next_slot].tolist()
        self._last_lap = slots[slots >= next_slot].tolist()[::-1]

    def on_fit_start(self) -> None:
        self.env = self.task.make(self.seed)
        stack = {name: array[None] for name, array in self.state.items()}
        self._targets = stack | {f"{name}.weights": stack[f"target.{name}"] for name in TARGETS}
        self.networks, self.target = self._networks(stack), self._networks(self._targets)

    def _networks(self, stack: Arrays) -> FrameNetworks | DenseStack:
        if self.device.type == "cpu":
            return FrameNetworks(self.phase, stack)
        return DenseStack(self.phase, stack, self.device)

    def on_fit_end(self) -> None:
        self.states()
        self.env.close()

    def training_step(self, *_: object) -> None:
        episode, updates = self.counters[[EPISODES, UPDATES]].tolist()
        self.env.np_random = stream(self.seed, f"{self.number}/trials/{episode}")
        random = stream(self.seed, f"{self.number}/explore/{episode}")
        loss_sums = np.zeros((1, len(self.agent.losses.active)))
        slot, ended = self._store(self.env.reset()[0], random), False
        while not ended:
            frame, reward, terminated, truncated, _info = self.env.step(self.state["actions"][slot])
            self.state["rewards"][slot], self.state["continues"][slot] = reward, not terminated
            self.state["starts"][slot], ended = True, terminated or truncated
            self._this_lap.append(slot)
            slot = self._store(frame, random)
            self.counters[STEPS] += 1
            if len(self._this_lap) + len(self._last_lap) >= self.agent.batch_size:
                self._learn(self._sample(random), loss_sums)
        losses = loss_sums[0] / (self.counters[UPDATES] - updates or np.nan)
        self.state["log"][episode] = row = episode, self.counters[STEPS], *self._test(episode), *losses
        self.counters[EPISODES] += 1
        self.optimizers().step()  # type: ignore[union-attr]
        self.log_rows({self.seed: dict(zip(self._columns, row, strict=True))})
        if episode in self.phase.checkpoints:
            self.checkpoints[self.seed, episode] = self.plain_weights(self.seed)
        if not self.remaining():
            log = log_columns(self._columns, self.state["log"])
            self.outcomes[self.seed] = Outcome(self.state, log, *self.counters[[UPDATES, STEPS]].tolist())

    def _sample(self, random: np.random.Generator) -> Array:
        newer, older = self._this_lap, self._last_lap
        picks = random.choice(len(newer) + len(older), self.agent.batch_size).tolist()
        return np.array([newer[i] if i < len(newer) else older[len(newer) - 1 - i] for i in picks])

    def _images(self, frames: Array) -> Array:
        return frames.astype(np.float32) / np.float32(self.task.divisor)

    def _best(self, frame: Array) -> int:
        self.networks.show(self._images(frame.reshape(1, *self._image)))
        return int(self.networks.evaluate(np.zeros((1, 1), np.int32)).argmax())

    def _store(self, frame: Array, random: np.random.Generator) -> int:
        """Also chooses the action in it. After a time limit, that is what the policy would have done."""
        state, slot = self.state, int(self.counters[STORED] % len(self.state["starts"]))
        explores = random.random() < self.agent.epsilon
        state["actions"][slot] = random.integers(self.task.actions) if explores else self._best(frame)
        if slot == 0 and self._this_lap:
            self._this_lap, self._last_lap = [], self._this_lap[::-1]
        if state["starts"][slot]:
            self._last_lap.pop()
        state["frames"][slot] = frame.reshape(self._image)
        state["digests"][slot], state["starts"][slot] = _digest(frame), False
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
        images = self._images(state["frames"][both.ravel()[first]])
        numbers = numbers[:, None].astype(np.int32)
        for network in (networks, self.target):
            network.show(images)
        latent, next_latent = networks.encode(numbers)
        with torch.no_grad():
            preferred = networks.values(next_latent)[0].argmax(1).numpy(force=True)
        next_value = self.target.evaluate(numbers[1])[0, np.arange(len(slots)), preferred]
        next_value *= self.agent.discount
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
                totals[1:] += float(reward), 1
            totals[0] += info["score"]
        return totals / self.agent.test_episodes

    def plain_weights(self, seed: int) -> Arrays:
        self.states()
        return weights_of(layouts(self.phase), self.state)

    def states(self) -> dict[int, Arrays]:
        if hasattr(self, "networks"):
            self.networks.synchronise()
        return super().states()

    def remaining(self) -> float:
        return 1 - int(self.counters[EPISODES]) / self.phase.length


def _digest(frame: Array) -> int:
    return int.from_bytes(hashlib.sha256(frame.data).digest()[:8], "little", signed=True)
