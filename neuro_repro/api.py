"""The Python interface. It computes in the same workers as the command, so it gives the same bits."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.pipeline import probe
from neuro_repro.pipeline.compare import sides, stage
from neuro_repro.pipeline.outputs import CONTENTS
from neuro_repro.pipeline.run import Device, Logger, default_folder, run_stages
from neuro_repro.pipeline.train import check_trained
from neuro_repro.recording.export import write_nwb
from neuro_repro.recording.format import Recording
from neuro_repro.recording.readers.request import Request
from neuro_repro.spec.base import suggest
from neuro_repro.spec.experiment import Experiment, Variant, slug, value_label
from neuro_repro.spec.load import load_experiment
from neuro_repro.training.checkpoint import Checkpoint
from neuro_repro.workers import warm_workers

if TYPE_CHECKING:
    from torch import nn

    from neuro_repro.agents.module import AgentModule

File = str | Path


def load_spec(path: File, scale: str = "standard", set: Mapping[str, Any] | None = None) -> Experiment:
    """Reads and checks a spec. `set` is the command's `--set`, as in {"phases.0.episodes": 50}."""
    values = {
        key: json.dumps(value, default=_plain, ensure_ascii=False) for key, value in (set or {}).items()
    }
    return load_experiment(Path(path), scale, [f"{key}={value}" for key, value in values.items()])


def _plain(value: Any) -> Any:
    return np.asarray(value).tolist() if isinstance(value, np.generic | np.ndarray | range) else str(value)


@dataclass(frozen=True)
class Results:
    """An output folder. `Results(spec, folder)` opens one that a command wrote."""

    spec: Experiment
    folder: Path

    def __post_init__(self) -> None:
        object.__setattr__(self, "folder", Path(self.folder).absolute())
        check_trained(self.spec, self.folder)

    def _table(self, name: str) -> pd.DataFrame:
        check_trained(self.spec, self.folder)  # Another run may have taken the folder since.
        contents = self.folder / CONTENTS
        if name.startswith("tables/") and not (
            contents.exists() and json.loads(contents.read_bytes()).get("questions") == self.spec.questions
        ):
            raise InputError(f"{self.folder}: holds no tables of this spec's analyses. Run it again.")
        names = dict.fromkeys(("condition", "phase", "panel", "weights_sha256"), str)
        return pd.read_csv(self.folder / name, dtype=names, keep_default_na=False, na_values=[""])

    @property
    def scores(self) -> pd.DataFrame:
        return self._table("scores.csv")

    @property
    def log(self) -> pd.DataFrame:
        """The scores with each loss."""
        return self._table("log.csv")

    @property
    def runs(self) -> pd.DataFrame:
        return self._table("runs.csv")

    @property
    def diverged(self) -> pd.DataFrame:
        return self._table("diverged.csv")

    @property
    def claims(self) -> pd.DataFrame:
        return self._table("tables/claims.csv")

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def measures(self, analysis: str) -> pd.DataFrame:
        """What the analysis of this name measured for each seed."""
        phases = self.spec.variants[0].phases
        _choose(
            "analysis",
            analysis,
            [a.label for a in self.spec.analyses if a.measures_in(a.phases_of(phases)[-1])],
        )
        return self._table(f"tables/seeds/{slug(analysis)}.csv")

    def checkpoint(
        self,
        condition: str | None = None,
        seed: int | None = None,
        phase: str | None = None,
        at: int | None = None,
        where: Mapping[str, Any] | None = None,
    ) -> Path:
        """By default the first seed's last. `where` gives a value for each swept key."""
        check_trained(self.spec, self.folder)
        variant = _variant(self.spec, condition, where)
        phases = {own.name: own for own in variant.phases}
        chosen = phases[_choose("phase", phase or list(phases)[-1], list(phases))]
        number = _choose("checkpoint", chosen.checkpoints[-1] if at is None else at, chosen.checkpoints)
        seed = _choose("seed", self.spec.seeds[0] if seed is None else seed, self.spec.seeds)
        return self.folder / variant.checkpoint_file(seed, chosen, number)


def _choose(what: str, value: Any, choices: Sequence[Any]) -> Any:
    """It may be left out if there is no choice."""
    choices = list(dict.fromkeys(choices))
    if value is None and len(choices) == 1:
        return choices[0]
    if value not in choices:
        problem = f"Say which {what}" if value is None else f"There is no {what} `{value}`"
        raise InputError(f"{problem}. {suggest(value, map(str, choices))}.")
    return value


def _variant(experiment: Experiment, condition: str | None, where: Mapping[str, Any] | None) -> Variant:
    condition = _choose("condition", condition, experiment.conditions)
    variants = [variant for variant in experiment.variants if variant.condition == condition]
    given = {_choose("swept key", k, experiment.spec.swept): value_label(v) for k, v in (where or {}).items()}
    for key in experiment.spec.swept:
        value = _choose(f"value of {key}", given.get(key), [variant.point[key] for variant in variants])
        variants = [variant for variant in variants if variant.point[key] == value]
    return variants[0]


def _absolute(file: Any) -> Any:
    """The workers outlive a change of the working folder."""
    return file if file is None or isinstance(file, Recording) else Path(file).absolute()


def run(
    spec: Experiment | File,
    out: File | None = None,
    *,
    jobs: int | None = None,
    device: str = "cpu",
    scheduler: str | None = None,
    style: File | None = None,
    logger: str | None = None,
) -> Results:
    """As `neuro-repro run`."""
    experiment = spec if isinstance(spec, Experiment) else load_spec(spec)
    folder, chosen = (
        _absolute(out or default_folder(experiment)),
        Device(_choose("device", device, list(Device))),
    )
    logs = Logger(_choose("logger", logger, list(Logger))) if logger else None
    with warm_workers(jobs) as pool:
        run_stages(
            experiment, folder, pool, device=chosen, scheduler=scheduler, style=_absolute(style), logger=logs
        )
    return Results(experiment, folder)


def lightning_module(
    spec: Experiment | File,
    condition: str | None = None,
    seeds: Sequence[int] | None = None,
    *,
    where: Mapping[str, Any] | None = None,
    after: "AgentModule | None" = None,
) -> "AgentModule":
    """For a Trainer of your own: the first phase and seed, or the phase that follows a finished module."""
    experiment = spec if isinstance(spec, Experiment) else load_spec(spec)
    phases = _variant(experiment, condition, where).phases
    if after and (
        after.remaining() or after.history != phases[: len(after.history)] or after.history == phases
    ):
        raise InputError("`after` must have finished a phase of this condition, and not its last.")
    history = phases[: 1 + len(after.history) if after else 1]
    previous = {seed: outcome.state for seed, outcome in after.outcomes.items()} if after else {}
    seeds = [
        _choose("seed", seed, list(previous)) if after else seed
        for seed in seeds or previous or experiment.seeds[:1]
    ]
    phase = history[-1]
    if len(seeds) > 1 and phase.agent.cost(phase).useful_batch == 1:
        raise InputError("This agent's module trains one seed at a time.")
    module = phase.agent.module(phase.env)
    return module(history, {seed: module.start(history, seed, previous.get(seed)) for seed in seeds})


def save_agent(module: "AgentModule", path: File, seed: int | None = None) -> None:
    """Its present weights, as a checkpoint for `evaluate`, `record` and `load_agent`."""
    seed = _choose("seed", seed, [*module.states(), *module.outcomes])
    is_final, last = seed in module.outcomes, module.phase.checkpoints[-1]
    weights = module.checkpoints[seed, last] if is_final else module.plain_weights(seed)
    Checkpoint(weights, module.phase, seed).save(Path(path))


def load_agent(checkpoint: File, *, plugin: File | None = None) -> "nn.Module":
    """The saved agent as a plain torch module. Only a plug-in's own kind of agent or task needs `plugin`."""
    saved = probe.open_checkpoint(Path(checkpoint), _absolute(plugin))
    return saved.phase.agent.network(saved.phase, saved.weights)


def evaluate(
    checkpoint: File,
    episodes: int = 100,
    *,
    seed: int = 0,
    plugin: File | None = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """As `neuro-repro evaluate`: a row for each episode."""
    saved = probe.open_checkpoint(Path(checkpoint), _absolute(plugin))
    with warm_workers(jobs) as pool:
        return pd.DataFrame(probe.evaluate(saved, episodes, seed, pool))


def record(
    checkpoint: File,
    layers: str | Sequence[str] = (),
    steps: int | None = None,
    *,
    seed: int = 0,
    untrained: bool = False,
    plugin: File | None = None,
) -> dict[str, Recording]:
    """As `neuro-repro record`: a recording for each layer."""
    saved = probe.open_checkpoint(Path(checkpoint), _absolute(plugin))
    with warm_workers() as pool:
        return probe.record(
            saved, [layers] if isinstance(layers, str) else layers, steps, seed, untrained, pool
        )


def compare(
    first: File | Recording,
    second: File | Recording,
    variables: str | Sequence[str],
    out: File = "out/comparison",
    *,
    untrained: File | Recording | None = None,
    layer: str = "",
    steps: int | None = None,
    activity: str = "activity",
    trials: str | None = None,
    transpose: bool = False,
    bin_seconds: float = 0.1,
    times: str | None = None,
    variables_from: File | None = None,
    smooth: float | None = None,
    angles: str | Sequence[str] = (),
    labels: str | Sequence[str] = (),
    activity_times: str | None = None,
    rate: float | None = None,
    spike_units: str | None = None,
    bins: int = 10,
    seed: int = 0,
    plugin: File | None = None,
    style: File | None = None,
) -> pd.DataFrame:
    """As `neuro-repro compare`. Returns the table of similarities."""
    asked, sources = Request.of(locals()), [*map(_absolute, (first, second))]
    chosen = sides.sides(sources, _absolute(untrained), asked, layer, steps, _absolute(plugin))
    with warm_workers() as pool:
        stage.compare(chosen, bins, seed, _absolute(out), pool, _absolute(style))
    return pd.read_csv(Path(out, "similarity.csv"))


def export_nwb(recording: Recording | File, path: File, rate: float = 1.0) -> None:
    """As `neuro-repro export`. `rate` is in steps a second."""
    write_nwb(recording if isinstance(recording, Recording) else Recording.load(recording), Path(path), rate)
