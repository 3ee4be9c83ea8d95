"""The baselines: each feature as a researcher would first write it, or in another library.

Each prints its CPU seconds; for training, those of one update or step. One seed, one thread, and the
libraries' default kernels. Start-up is not counted, and long loops are timed in part and scaled up.
Run with: python benchmarks/plain.py FUNCTION ARGUMENT...
"""

import copy
import sys
import time
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import torch
import yaml
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr, zscore
from threadpoolctl import threadpool_limits
from torch import nn

import neuro_repro
from neuro_repro.agents.a2c.dense import DenseA2c
from neuro_repro.agents.a2c.losses import policy_loss, value_loss
from neuro_repro.agents.dense import initial_weights
from neuro_repro.agents.dqn.dense import DenseDqn
from neuro_repro.agents.dqn.update import total_loss
from neuro_repro.spec.load import load_experiment
from neuro_repro.tasks.gymnasium.env import ImageEnv
from neuro_repro.tasks.tabular import TabularEnv

RANDOM = np.random.default_rng(0)


def seconds(work, count=1):
    start = time.process_time()
    work()
    return (time.process_time() - start) / count


def repeated(work):
    """The seconds of one call, from as many as fit in three."""
    work()
    times = [seconds(work)]
    while sum(times) < 3:
        times.append(seconds(work))
    return np.mean(times)


def first_phase(spec):
    return load_experiment(Path(spec)).variants[-1].phases[0]


def new(module, phase):
    networks = phase.networks.items()
    return module(
        phase,
        {f"{n}.{key}": w for n, layers in networks for key, w in initial_weights(layers, RANDOM).items()},
    )


def torch_dqn(spec):
    phase = first_phase(spec)
    network, task, size = new(DenseDqn, phase), phase.env.mdp(0), phase.agent.batch_size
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

    return repeated(update)


def torch_a2c(spec, count=20, steps=48):
    phase = first_phase(spec)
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

    return seconds(update, count * steps)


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


def sb3_env(phase):
    """With the images that our agent sees."""
    if phase.env.kind != "gymnasium":
        return TabularEnv(phase.env.mdp(0))
    env, space = ImageEnv(phase.env), gymnasium.spaces.Box(0, np.inf, phase.image)
    env.observation_space, env.action_space = space, gymnasium.spaces.Discrete(phase.env.actions)
    return gymnasium.wrappers.TransformObservation(env, lambda frame: frame / phase.env.divisor, space)


def sb3_dqn(spec):
    """Model-free, since it has no auxiliary losses, and without tests."""
    from stable_baselines3 import DQN

    phase = first_phase(spec)
    agent = phase.agent
    policy = features(new(DenseDqn, phase).encoder, agent.latent_size) | {
        "net_arch": list(agent.value_layers)
    }
    options = {"buffer_size": 20_000, "learning_starts": 64, "batch_size": 64, "train_freq": 1}
    options |= {"exploration_initial_eps": agent.epsilon, "exploration_final_eps": agent.epsilon}
    model = DQN("MlpPolicy", sb3_env(phase), policy_kwargs=policy, **options).learn(66)
    return repeated(lambda: model.learn(20, reset_num_timesteps=False)) / 20


def sb3_a2c(spec):
    """RecurrentPPO with one epoch and one batch, which is A2C with an LSTM. It gets our fast ray caster."""
    from sb3_contrib import RecurrentPPO
    from stable_baselines3.common.vec_env import DummyVecEnv

    phase = first_phase(spec)
    agent, steps = phase.agent, min(phase.agent.rollout, 48)
    towers = partial(gymnasium.make, "neuro_repro/Towers-v0", renderer="raycast")
    envs = DummyVecEnv(
        [towers if phase.env.kind == "towers" else partial(sb3_env, phase)] * agent.environments
    )
    policy = features(new(DenseA2c, phase).encoder, phase.networks["encoder"][-1].outputs)
    policy |= {"net_arch": list(agent.head_layers), "lstm_hidden_size": agent.core_size}
    policy |= {"shared_lstm": True, "enable_critic_lstm": False}
    count = agent.environments * steps
    model = RecurrentPPO(
        "CnnLstmPolicy", envs, n_steps=steps, batch_size=count, n_epochs=1, policy_kwargs=policy
    )
    envs.reset()
    envs.step(np.zeros(agent.environments, int))
    return repeated(lambda: model.learn(count, reset_num_timesteps=False)) / count


@torch.no_grad()
def play(checkpoint, steps):
    agent, env = (
        neuro_repro.load_agent(checkpoint),
        gymnasium.make("neuro_repro/Towers-v0", renderer="pybullet"),
    )

    def trial(length=200):
        frame, state = env.reset()[0], torch.zeros(1, 180)
        for _ in range(length):
            logits, _, (state,), _ = agent(torch.tensor(frame), torch.zeros(1, 1, dtype=bool), state)
            frame = env.step(int(torch.distributions.Categorical(logits=logits).sample()))[0]

    return repeated(trial) / 200 * int(steps)


@torch.no_grad()
def lesions(spec):
    phase = first_phase(spec)
    network, env = new(DenseDqn, phase), TabularEnv(phase.env.mdp(0))
    network.encoder.register_forward_hook(lambda _, __, latent: latent * (torch.arange(latent.shape[1]) > 0))

    def episode():
        image, ended = env.reset()[0], False
        while not ended:
            image, _, terminated, truncated, _ = env.step(int(network(torch.tensor(image[None])).argmax()))
            ended = terminated or truncated

    return repeated(episode) * 100 * 13 * load_experiment(Path(spec)).spec.seeds


def compare(*files):
    """The 200 resamples of trials, without the shuffles or a report."""
    tables = []
    for recording in map(neuro_repro.Recording.load, files):
        condition = recording.variables["position"] // 25 * 10 + recording.variables["evidence"]
        tables.append(pd.DataFrame(zscore(recording.activity), recording.trial).assign(condition=condition))

    def resample():
        drawn = (table.loc[RANDOM.choice(table.index.unique(), table.index.nunique())] for table in tables)
        first, second = (table.groupby("condition").mean() for table in drawn)
        x, y = (means - means.mean() for means in first.align(second, "inner", axis=0))
        norms = np.linalg.norm(x.T @ x) * np.linalg.norm(y.T @ y)
        return spearmanr(pdist(x, "cosine"), pdist(y, "cosine")), np.linalg.norm(y.T @ x) ** 2 / norms

    return 200 * repeated(resample)


def export(file):
    from pynwb import NWBHDF5IO, NWBFile, TimeSeries

    def write():
        nwb = NWBFile(session_description="", identifier="", session_start_time=datetime.now(UTC))
        nwb.add_acquisition(TimeSeries(name="activity", data=np.load(file)["activity"], unit="", rate=1.0))
        with NWBHDF5IO("plain.nwb", "w") as io:
            io.write(nwb)

    write()
    return seconds(write)


def embed(file):
    from sklearn.manifold import Isomap

    return seconds(lambda: Isomap(n_neighbors=15, n_components=3).fit_transform(np.load(file)["activity"]))


def read(spec):
    return seconds(lambda: yaml.safe_load(Path(spec).read_bytes()))


if __name__ == "__main__":
    with threadpool_limits(1):
        torch.set_num_threads(1)
        print(globals()[sys.argv[1]](*sys.argv[2:]))
