"""Both agents as a researcher would first write them, and in Stable-Baselines3. Each prints its speed.

One seed, dense batches, one thread and the libraries' default kernels. Start-up is not counted.
Run with: python benchmarks/plain.py torch|sb3 SPEC
"""

import copy
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
import torch
from torch import nn

from neuro_repro.agents.a2c.dense import DenseA2c
from neuro_repro.agents.a2c.losses import policy_loss, value_loss
from neuro_repro.agents.dense import initial_weights
from neuro_repro.agents.dqn.dense import DenseDqn
from neuro_repro.agents.dqn.update import total_loss
from neuro_repro.envs.tabular.kinds import make_task
from neuro_repro.envs.tabular.task import TabularEnv
from neuro_repro.spec.load import load_experiment

RANDOM = np.random.default_rng(0)


def per_second(work, count):
    start = time.process_time()
    work()
    return count / (time.process_time() - start)


def new(module, phase):
    networks = phase.networks.items()
    return module(
        phase,
        {f"{n}.{key}": w for n, layers in networks for key, w in initial_weights(layers, RANDOM).items()},
    )


def torch_dqn(phase, updates=300):
    network, task, size = new(DenseDqn, phase), make_task(phase.env, 0), phase.agent.batch_size
    target, adam = copy.deepcopy(network), torch.optim.Adam(network.parameters(), 1e-4)
    images = torch.tensor(task.images[:, None])

    def update():
        states, actions = RANDOM.integers(len(images), size=size), torch.randint(network.actions, (size,))
        moves = images[states], images[task.successors[states, actions]], actions, actions
        adam.zero_grad()
        total_loss(
            network, target, phase.agent, *moves, torch.tensor(task.rewards[states, actions])
        ).backward()
        adam.step()

    update()
    return per_second(lambda: [update() for _ in range(updates)], updates)


def torch_a2c(phase, count=20, steps=48):
    network = new(DenseA2c, phase)
    adam = torch.optim.Adam(network.parameters(), 5e-5)
    envs = gymnasium.make_vec("neuro_repro/Towers-v0", count, renderer="pybullet")
    envs.reset(seed=0)

    def update():
        frames, *_ = envs.step(np.zeros(count, int))
        state, loss = torch.zeros(count, phase.agent.core_size), 0
        for _ in range(steps):
            logits, values, (state,), _ = network(
                torch.tensor(frames[None, ..., 0]), torch.zeros(1, count, dtype=bool), state
            )
            actions = torch.distributions.Categorical(logits=logits).sample()
            frames, rewards, *_ = envs.step(actions[0].numpy())
            advantages = torch.tensor(rewards, dtype=torch.float32) - values.detach()
            loss = loss + policy_loss(logits, actions, advantages) + value_loss(values, advantages)
        loss.backward()
        adam.step()

    return per_second(update, count * steps)


def features(encoder, size):
    """Our encoder, as Stable-Baselines3's feature extractor."""
    from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

    class Extractor(BaseFeaturesExtractor):
        def __init__(self, space):
            super().__init__(space, size)
            self.layers = nn.Sequential(copy.deepcopy(encoder), nn.ReLU())

        def forward(self, images):
            return self.layers(images)

    return {"features_extractor_class": Extractor}


def sb3_dqn(phase, updates=600):
    """Model-free: it has no auxiliary losses."""
    from stable_baselines3 import DQN

    policy = features(new(DenseDqn, phase).encoder, phase.agent.latent_size) | {"net_arch": [16]}
    options = {
        "buffer_size": 20_000,
        "learning_starts": 64,
        "batch_size": 64,
        "train_freq": 1,
        "exploration_final_eps": 1,
    }
    model = DQN("MlpPolicy", TabularEnv(make_task(phase.env, 0)), policy_kwargs=policy, **options).learn(70)
    return per_second(lambda: model.learn(updates, reset_num_timesteps=False), updates)


def sb3_a2c(phase, count=20, steps=48):
    """RecurrentPPO with one epoch and one batch, which is A2C with an LSTM. It gets our fast ray caster."""
    from sb3_contrib import RecurrentPPO
    from stable_baselines3.common.vec_env import DummyVecEnv

    envs = DummyVecEnv([lambda: gymnasium.make("neuro_repro/Towers-v0", renderer="raycast")] * count)
    policy = features(new(DenseA2c, phase).encoder, 180)
    policy |= {"net_arch": [180], "lstm_hidden_size": 180, "shared_lstm": True, "enable_critic_lstm": False}
    model = RecurrentPPO(
        "CnnLstmPolicy", envs, n_steps=steps, batch_size=count * steps, n_epochs=1, policy_kwargs=policy
    )
    envs.reset()
    envs.step(np.zeros(count, int))
    return per_second(lambda: model.learn(count * steps), count * steps)


if __name__ == "__main__":
    torch.set_num_threads(1)
    peer, spec = sys.argv[1:]
    phase = load_experiment(Path(spec)).variants[-1].phases[0]
    peers = {"torch": {"dqn": torch_dqn, "a2c": torch_a2c}, "sb3": {"dqn": sb3_dqn, "a2c": sb3_a2c}}
    print(peers[peer][phase.agent.kind](phase))
