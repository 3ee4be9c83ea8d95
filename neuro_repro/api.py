"""The Python interface. It computes in the same workers as the command, so it gives the same bits."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.recording.export import write_nwb
from neuro_repro.recording.format import Recording
from neuro_repro.recording.readers.request import Request
from neuro_repro.spec.experiment import Experiment, slug, value_label
from neuro_repro.spec.explain import suggest
from neuro_repro.spec.load import load_experiment
from neuro_repro.stages import probe
from neuro_repro.stages.compare import sides
from neuro_repro.stages.outputs import checkpoint_name
from neuro_repro.stages.run import Device, default_folder, run_stages
from neuro_repro.stages.train import check_trained
from neuro_repro.workers import warm_workers

if TYPE_CHECKING:
    from torch import nn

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
        contents = self.folder / "tables/report.json"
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
        _choose("analysis", analysis, [other.label for other in self.spec.analyses if other.measures])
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
        condition = _choose("condition", condition, self.spec.conditions)
        variants = [variant for variant in self.spec.variants if variant.condition == condition]
        given = {
            _choose("swept key", k, self.spec.spec.swept): value_label(v) for k, v in (where or {}).items()
        }
        for key in self.spec.spec.swept:
            value = _choose(f"value of {key}", given.get(key), [variant.point[key] for variant in variants])
            variants = [variant for variant in variants if variant.point[key] == value]
        phases = {own.name: own for own in variants[0].phases}
        chosen = phases[_choose("phase", phase or list(phases)[-1], list(phases))]
        number = _choose("checkpoint", chosen.checkpoints[-1] if at is None else at, chosen.checkpoints)
        seed = _choose("seed", self.spec.seeds[0] if seed is None else seed, self.spec.seeds)
        return self.folder / checkpoint_name(variants[0], seed, chosen, number)


def _choose(what: str, value: Any, choices: Sequence[Any]) -> Any:
    """It may be left out if there is no choice."""
    choices = list(dict.fromkeys(choices))
    if value is None and len(choices) == 1:
        return choices[0]
    if value not in choices:
        problem = f"Say which {what}" if value is None else f"There is no {what} `{value}`"
        raise InputError(f"{problem}. {suggest(value, map(str, choices))}.")
    return value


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
) -> Results:
    """As `neuro-repro run`."""
    experiment = spec if isinstance(spec, Experiment) else load_spec(spec)
    folder, chosen = (
        _absolute(out or default_folder(experiment)),
        Device(_choose("device", device, list(Device))),
    )
    with warm_workers(jobs) as pool:
        run_stages(experiment, folder, pool, device=chosen, scheduler=scheduler, style=_absolute(style))
    return Results(experiment, folder)


def load_agent(checkpoint: File) -> "nn.Module":
    """The saved agent as a plain torch module. This runs no plug-in."""
    saved = probe.open_checkpoint(Path(checkpoint), None)
    module = {"dqn": "dqn.dense:DenseDqn", "a2c": "a2c.dense:DenseA2c"}[saved.phase.agent.kind]
    return resolve_name(f"neuro_repro.agents.{module}")(saved.phase, saved.weights)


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
    trials: str = "trial",
    transpose: bool = False,
    bin_seconds: float = 0.1,
    bins: int = 10,
    seed: int = 0,
    plugin: File | None = None,
    style: File | None = None,
) -> pd.DataFrame:
    """As `neuro-repro compare`. Returns the table of similarities."""
    names = tuple(variables.split(",") if isinstance(variables, str) else variables)
    asked, sources = (
        Request(activity, trials, names, transpose, bin_seconds),
        [*map(_absolute, (first, second))],
    )
    chosen = sides.sides(sources, _absolute(untrained), asked, layer, steps, _absolute(plugin))
    with warm_workers() as pool:
        sides.compare(chosen, bins, seed, _absolute(out), pool, _absolute(style))
    return pd.read_csv(Path(out, "similarity.csv"))


def export_nwb(recording: Recording | File, path: File, rate: float = 1.0) -> None:
    """As `neuro-repro export`. `rate` is in steps a second."""
    write_nwb(recording if isinstance(recording, Recording) else Recording.load(recording), Path(path), rate)
