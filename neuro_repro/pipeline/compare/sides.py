"""What is to be compared: each side is a file of activity, or a saved agent that is recorded first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from neuro_repro.errors import InputError
from neuro_repro.pipeline.probe import record_file
from neuro_repro.recording.format import Recording
from neuro_repro.recording.readers.load import Loaded, is_ours, load_recording
from neuro_repro.recording.readers.request import Request

MOST_VARIABLES = 8
USUAL_TRIALS = ("trial", "trials")
PAIRED = ("activity", "trials", "times", "activity_times", "spike_units", "variables_from")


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

    def load(self, seed: int, untrained: bool = False) -> Loaded:
        asked = self.request
        if isinstance(self.source, Recording):
            return Loaded.of(self.source, asked)
        if self.is_agent:
            layers = [self.layer] if self.layer else []
            found = record_file(self.source, self.plugin, (), layers, self.steps, seed, untrained)
            return Loaded.of(found.popitem()[1], asked)
        if is_ours(self.source):  # So it can stand beside a lab's file, as a checkpoint can.
            kept = ("activity", "trials", "usual_trials", "variables", "angles", "labels")
            asked = Request(**{key: getattr(asked, key) for key in kept})
        return load_recording(self.source, asked)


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
        own: dict[str, Any] = {key: _pair(str(getattr(asked, key) or ""))[index] or None for key in PAIRED}
        own["activity"] = own["activity"] or "activity"
        own["variables_from"] = own["variables_from"] and Path(own["variables_from"]).absolute()
        # An angle or a label may go by either side's name, or by the pair.
        aliases = {a: name for v, name in zip(asked.variables, names, strict=True) for a in (v, *_pair(v))}
        request = replace(
            asked,
            **own,
            variables=names,
            angles=tuple(f"{aliases[a]}:{unit}".removesuffix(":") for a, unit in asked.angle_units.items()),
            labels=tuple(aliases[label] for label in asked.labels),
            usual_trials=USUAL_TRIALS if asked.trials is None else (),
        )
        side = Side(source, request, _pair(layer)[index], steps, plugin)
        found[name] = side, False
        if untrained is not None and name == "first":
            found["untrained first"] = Side(untrained, request, side.layer, steps, plugin), False
        elif side.is_agent:
            found[f"untrained {name}"] = side, True
    return found
