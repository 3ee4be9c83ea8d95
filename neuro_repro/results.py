"""An output folder, read from its own files."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.pipeline.outputs import CONTENTS
from neuro_repro.pipeline.train import SETTINGS, check_trained
from neuro_repro.spec.base import suggest
from neuro_repro.spec.experiment import Experiment, checkpoint_stem, slug, value_label

SWEPT_KEY = re.compile(r",((?:agent|env|phases)\.[^,=]*)=")


class Results:
    """`Results(folder)` opens what any command wrote. `Results(spec, folder)` also insists on that spec."""

    def __init__(self, spec: Experiment | str | Path | None = None, folder: str | Path | None = None) -> None:
        self.spec = spec if isinstance(spec, Experiment) else None
        if (self.spec is None) != (spec is None or folder is None) or not (path := folder or spec):
            raise InputError("Write Results(folder), or Results(load_spec(path), folder).")
        self.folder = Path(str(path)).absolute()
        if not self.folder.is_dir():
            raise InputError(f"{self.folder}: there is no such folder.")
        if self.spec:
            check_trained(self.spec, self.folder)

    def _file(self, name: str) -> Path:
        if self.spec:  # Another run may have taken the folder since.
            check_trained(self.spec, self.folder)
            contents = self.folder / CONTENTS
            if name.startswith("tables/"):
                questions = contents.exists() and json.loads(contents.read_bytes()).get("questions")
                if questions != self.spec.questions:
                    raise InputError(f"{self.folder}: holds no tables of this spec's analyses. Run it again.")
        if not (self.folder / name).exists():
            raise InputError(
                f"{self.folder}: holds no {name}. Give the --out of a command that has finished."
            )
        return self.folder / name

    def table(self, name: str) -> pd.DataFrame:
        """Any CSV file in the folder."""
        names = dict.fromkeys(("condition", "phase", "panel", "weights_sha256"), str)
        return pd.read_csv(self._file(name), dtype=names, keep_default_na=False, na_values=[""])

    scores = property(lambda self: self.table("scores.csv"))
    log = property(lambda self: self.table("log.csv"), doc="The scores with each loss.")
    runs = property(lambda self: self.table("runs.csv"))
    diverged = property(lambda self: self.table("diverged.csv"))
    claims = property(lambda self: self.table("tables/claims.csv"))

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def measures(self, analysis: str) -> pd.DataFrame:
        """What the analysis of this name measured for each seed."""
        known = sorted(path.stem for path in self._file(CONTENTS).parent.glob("seeds/*.csv"))
        return self.table(f"tables/seeds/{choose('analysis', slug(analysis), known)}.csv")

    def checkpoints(
        self, condition: str | None = None, seed: int | None = None, where: Mapping[str, Any] | None = None
    ) -> dict[tuple[str, int], Path]:
        """All of one run's, by phase and number. `where` gives a value for each swept key."""
        settings = json.loads(self._file(SETTINGS).read_bytes())
        label = choose_variant(list(settings["phases"]), condition, where)
        first = settings.get("first_seed", 0)
        seed = choose("seed", first if seed is None else seed, range(first, first + settings["seeds"]))
        found: dict[tuple[str, int], Path] = {}
        for phase in settings["phases"][label]:
            start = self.folder / "checkpoints" / checkpoint_stem(label, seed, phase, "")
            paths = {path.stem.removeprefix(start.name): path for path in start.parent.glob(f"{start.name}*")}
            numbers = sorted(map(int, filter(str.isdecimal, paths)))
            found |= {(phase, number): paths[str(number)] for number in numbers}
        return found

    def checkpoint(
        self,
        condition: str | None = None,
        seed: int | None = None,
        phase: str | None = None,
        at: int | None = None,
        where: Mapping[str, Any] | None = None,
    ) -> Path:
        """By default the first seed's last."""
        found = self.checkpoints(condition, seed, where)
        phases = [name for name, _ in found]
        phase = choose("phase", phase or next(reversed(phases), None), phases)
        numbers = [number for name, number in found if name == phase]
        return found[phase, choose("checkpoint", numbers[-1] if at is None else at, numbers)]


def choose(what: str, value: Any, choices: Sequence[Any]) -> Any:
    """It may be left out if there is no choice."""
    choices = list(dict.fromkeys(choices))
    if value is None and len(choices) == 1:
        return choices[0]
    if value not in choices:
        problem = f"Say which {what}" if value is None else f"There is no {what} `{value}`"
        raise InputError(f"{problem}. {suggest(value, map(str, choices))}.")
    return value


def choose_variant(labels: Sequence[str], condition: str | None, where: Mapping[str, Any] | None) -> str:
    """A label is the condition, and then `,KEY=VALUE` for each swept key."""
    parts = {label: SWEPT_KEY.split(label) for label in labels}
    keys = parts[labels[0]][1::2]
    given = {choose("swept key", key, keys): value_label(value) for key, value in (where or {}).items()}
    choices = [("condition", condition), *((f"value of {key}", given.get(key)) for key in keys)]
    for index, (what, value) in enumerate(choices):
        chosen = choose(what, value, [own[2 * index] for own in parts.values()])
        parts = {label: own for label, own in parts.items() if own[2 * index] == chosen}
    return next(iter(parts))
