"""Prints the hash of the weights after the first updates of each training path, in this very process."""

from pathlib import Path
from tempfile import TemporaryDirectory

from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.load import load_experiment
from neuro_repro.training.fit import Job, fit
from neuro_repro.training.store import Store

SPECS = Path(__file__).parents[2] / "specs"
# A short corridor, so that these few steps reach the arms and end trials.
SHORT_TOWERS = [
    "phases.0.steps=360",
    "agent.environments=3",
    "agent.rollout=40",
    "env={kind: towers, length: 20, max_towers: 2, time_limit: 70}",
]
RUNS = {
    "predictive-2b": ["phases.0.episodes=3", "conditions.predictive.agent.losses.positive.horizon=0.5"],
    "towers": SHORT_TOWERS,
    "towers-quick": SHORT_TOWERS,
    "examples/minigrid-dqn": ["phases.0.episodes=3", "agent.target_every=20", "agent.batch_size=16"],
    "examples/minigrid-a2c": ["phases.0.steps=1024", "env.time_limit=30"],
}

for name, changes in RUNS.items():
    history = load_experiment(SPECS / f"{name}.yaml", assignments=changes).variants[-1].phases
    with TemporaryDirectory() as folder:
        store = Store(Path(folder))
        fit(Job(store, history, [0]))
        final = store.entries(history, [0])[0].checkpoint(history[-1].checkpoints[-1])
        print(name, Checkpoint.load(final).sha256)
