"""Trains runs from nothing, without the store, and the short starts of runs that are cheap to check."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from neuro_repro.pipeline.publish import AGENTS, PUBLISHED
from neuro_repro.pipeline.train import log_rows
from neuro_repro.recording.controls import untrained_twin
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.load import load_experiment
from neuro_repro.spec.phase import History, Phase
from neuro_repro.training.store import Store
from neuro_repro.workers import Workers


@dataclass(frozen=True)
class Run:
    spec: str
    label: str
    history: History
    seed: int
    shipped: Path | None = None  # the checkpoint, if this is the start of a shipped agent

    @property
    def stage(self) -> str:
        return f"train-towers@{self.seed}" if self.shipped else f"train@{self.spec}"


@dataclass(frozen=True)
class Trained:
    weights_sha256: str
    log: list[dict[str, str]]
    moved: dict[str, float]  # how far each network's weights lie from the untrained ones


def spec_path(name: str) -> Path:
    return Path("specs", f"{name}.yaml")


def starts() -> Iterator[Run]:
    """The start of each shipped agent, by the settings that it holds, and of one DQN."""
    for path in sorted(AGENTS.glob("*.safetensors")):
        agent, name = Checkpoint.load(path), path.stem.rpartition("-")[0]
        yield Run(name, f"the start of {name}, seed {agent.seed}", (_cut(agent.phase),), agent.seed, path)
    for path in sorted(PUBLISHED.glob("*/runs.csv"))[:1]:
        if spec_path(name := path.parent.name).exists():
            experiment = load_experiment(spec_path(name))
            phase, seed = experiment.variants[-1].phases[0], experiment.seeds[0]
            yield Run(name, f"the start of {name}, seed {seed}", (_cut(phase),), seed)


def _cut(phase: Phase) -> Phase:
    return phase.model_copy(update=phase.agent.opening(phase))


def retrained(runs: Sequence[Run], device: str, pool: Workers) -> list[Trained]:
    return pool.map(train_alone, [(run, device) for run in runs], lambda _: None)


def train_alone(run: Run, device: str) -> Trained:
    from neuro_repro.training.fit import Job, fit  # Only workers load torch.

    with TemporaryDirectory() as folder:
        store = Store(Path(folder), device)
        for depth in range(1, len(run.history) + 1):
            fit(Job(store, run.history[:depth], [run.seed]))
        entry = store.entries(run.history, [run.seed])[run.seed]
        final = Checkpoint.load(entry.checkpoint(run.history[-1].checkpoints[-1]))
        before = untrained_twin(final).weights
        moved = dict.fromkeys(final.phase.networks, 0.0)
        for name, weights in final.weights.items():
            moved[name.partition(".")[0]] += float(abs(weights - before[name]).sum(dtype=float))
        return Trained(final.sha256, list(log_rows(entry)), moved)
