"""The Python interface. It computes in the same workers as the command, so it gives the same bits."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.pipeline import probe
from neuro_repro.pipeline.compare import sides, stage
from neuro_repro.pipeline.run import Device, Logger, default_folder, run_stages
from neuro_repro.recording.export import write_nwb
from neuro_repro.recording.format import Recording
from neuro_repro.recording.readers.request import Request
from neuro_repro.results import Results, choose, choose_variant
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.load import load_experiment
from neuro_repro.workers import warm_workers

if TYPE_CHECKING:
    from torch import nn

    from neuro_repro.agents.module import AgentModule

File = str | Path


def load_spec(path: File, scale: str = "standard", set: Mapping[str, Any] | None = None) -> Experiment:
    """Reads and checks a spec. `set` is the command's `--set`, as in {"phases.0.episodes": 50}."""
    return load_experiment(Path(path), scale, _assignments(set))


def _assignments(changes: Mapping[str, Any] | None) -> list[str]:
    as_json = partial(json.dumps, default=_plain, ensure_ascii=False)
    return [f"{key}={as_json(value)}" for key, value in (changes or {}).items()]


def _plain(value: Any) -> Any:
    return np.asarray(value).tolist() if isinstance(value, np.generic | np.ndarray | range) else str(value)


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
    folder = _absolute(out or default_folder(experiment))
    chosen = Device(choose("device", device, list(Device)))
    logs = Logger(choose("logger", logger, list(Logger))) if logger else None
    with warm_workers(experiment.default_jobs if jobs is None else jobs) as pool:
        style = _absolute(style)
        run_stages(experiment, folder, pool, device=chosen, scheduler=scheduler, style=style, logger=logs)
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
    from neuro_repro.agents.start import first_state

    experiment = spec if isinstance(spec, Experiment) else load_spec(spec)
    variants = {variant.label: variant for variant in experiment.variants}
    chosen = variants[choose_variant(list(variants), condition, where)]
    phases = tuple(phase for phase in chosen.phases if phase.learn)
    if not phases:
        raise InputError("No phase of this condition learns.")
    if phases[0].sources:
        seeds = seeds and [choose("seed", seed, experiment.seeds) for seed in seeds]
    if after and (
        after.remaining() or after.history != phases[: len(after.history)] or after.history == phases
    ):
        raise InputError("`after` must have finished a phase of this condition, and not its last.")
    history = phases[: 1 + len(after.history) if after else 1]
    previous = {seed: outcome.state for seed, outcome in after.outcomes.items()} if after else {}
    seeds = [
        choose("seed", seed, list(previous)) if after else seed
        for seed in seeds or previous or experiment.seeds[:1]
    ]
    phase = history[-1]
    if len(seeds) > 1 and phase.cost.useful_batch == 1:
        raise InputError("This agent's module trains one seed at a time.")
    module = phase.agent.module(phase.env)
    return module(history, {seed: first_state(history, seed, previous.get(seed)) for seed in seeds})


def save_agent(module: "AgentModule", path: File, seed: int | None = None) -> None:
    """Its present weights, as a checkpoint for `evaluate`, `record` and `load_agent`."""
    seed = choose("seed", seed, [*module.states(), *module.outcomes])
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
    set: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """As `neuro-repro evaluate`: a row for each episode."""
    saved = probe.open_checkpoint(Path(checkpoint), _absolute(plugin), _assignments(set))
    with warm_workers(jobs) as pool:
        return pd.DataFrame(probe.evaluate(saved, episodes, seed, pool))


def record(
    checkpoint: File | Mapping[Any, File],
    layers: str | Sequence[str] = (),
    steps: int | None = None,
    *,
    seed: int = 0,
    untrained: bool = False,
    plugin: File | None = None,
    set: Mapping[str, Any] | None = None,
) -> dict[Any, Any]:
    """As `neuro-repro record`: a recording for each layer; and that for each of a folder or dict."""
    is_folder = not isinstance(checkpoint, Mapping) and Path(checkpoint).is_dir()
    files: Any = probe.checkpoints_in(Path(str(checkpoint))) if is_folder else checkpoint
    layers = [layers] if isinstance(layers, str) else layers
    options = _absolute(plugin), _assignments(set), layers, steps, seed, untrained
    with warm_workers() as pool:
        if not isinstance(files, Mapping):
            return pool.call(probe.record_file, _absolute(files), *options)
        found = pool.map(probe.record_file, [(_absolute(path), *options) for path in files.values()])
    return dict(zip(files, found, strict=True))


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
