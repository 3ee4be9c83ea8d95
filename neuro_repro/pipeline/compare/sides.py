"""What is to be compared: each side is a file of activity, or a saved agent that is recorded first."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from neuro_repro.errors import InputError
from neuro_repro.pipeline.probe import checked_layers, open_checkpoint, recorded
from neuro_repro.recording.format import Recording
from neuro_repro.recording.readers.load import load_recording
from neuro_repro.recording.readers.request import Request, unknown_name

MOST_VARIABLES = 8


@dataclass(frozen=True)
class Side:
    source: Path | Recording
    request: Request
    layer: str | None
    steps: int | None
    plugin: Path | None

    @property
    def is_agent(self) -> bool:
        return isinstance(self.source, Path) and self.source.suffix == ".safetensors"

    @property
    def name(self) -> str:
        return str(self.source) if isinstance(self.source, Path) else "a recording"

    def load(self, seed: int, untrained: bool = False) -> tuple[Recording, list[str]]:
        """With the requested variables only, and notes on how a file was understood."""
        if isinstance(self.source, Recording):
            recording = self.source
        elif self.is_agent:
            checkpoint = open_checkpoint(self.source, self.plugin)
            layers = checked_layers(checkpoint, [self.layer] if self.layer else [], self.steps)
            (recording,) = recorded(checkpoint, layers, self.steps, seed, untrained).values()
        else:
            request = replace(self.request, transpose=False) if _is_ours(self.source) else self.request
            loaded = load_recording(self.source, request)
            return loaded.recording, loaded.notes
        for name in self.request.variables:
            if name not in recording.variables:
                raise unknown_name("--variables", name, recording.variables)
        variables = {name: recording.variables[name] for name in self.request.variables}
        return Recording(recording.activity, recording.trial, variables), []


def _is_ours(path: Path) -> bool:
    """Our own recordings are never transposed, so one can stand beside a lab's that is."""
    if path.suffix != ".npz" or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as file:
        return "format.npy" in file.namelist()


def _pair(text: str) -> tuple[str, str]:
    """`A=B` names the first side's and the second's, and `A` both."""
    first, equals, second = map(str.strip, text.partition("="))
    return first, second if equals else first


def sides(
    sources: Sequence[Path | Recording],
    untrained: Path | Recording | None,
    asked: Request,
    layer: str,
    steps: int | None,
    plugin: Path | None,
) -> dict[str, tuple[Side, bool]]:
    """By name, each side and whether to take its untrained twin."""
    found = {}
    for index, (name, source) in enumerate(zip(("first", "second"), sources, strict=True)):
        names = tuple(_pair(variable)[index] for variable in asked.variables)
        if not 1 <= len(names) <= MOST_VARIABLES or len(set(names) - {""}) < len(names):
            raise InputError(
                f"--variables: name 1 to {MOST_VARIABLES} different ones, as in position,evidence=Evidence."
            )
        activity, trials = (_pair(text or "")[index] for text in (asked.activity, asked.trials))
        request = replace(asked, activity=activity, trials=trials or None, variables=names)
        side = Side(source, request, _pair(layer)[index], steps, plugin)
        found[name] = side, False
        if untrained is not None and name == "first":
            found["untrained first"] = Side(untrained, request, side.layer, steps, plugin), False
        elif side.is_agent:
            found[f"untrained {name}"] = side, True
    return found
