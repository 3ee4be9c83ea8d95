"""What differs between an experiment's conditions in each phase, as they will run."""

import json
from collections.abc import Iterator
from typing import Any

from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.phase import Phase

# Found or derived, not set.
UNSAID = ("name", "interface", "registered_by", "plugin", "plugin_code", "head")


def differences(experiment: Experiment) -> list[dict[str, Any]]:
    """For each phase and each key that differs: the `values` of the conditions, at the sweep's first point
    at which it does. A phase in which nothing differs has one row, without a key."""
    if len(experiment.conditions) < 2:
        return []
    points: dict[tuple[str, ...], dict[str, tuple[Phase, ...]]] = {}
    for variant in experiment.variants:
        points.setdefault(tuple(variant.point.values()), {})[variant.condition] = variant.phases
    rows = []
    for index, phase in enumerate(experiment.variants[0].phases):
        found: dict[str, dict[str, str]] = {}
        for histories in points.values():
            settings = {
                name: dict(flat(phases[index].model_dump(mode="json"))) for name, phases in histories.items()
            }
            for key in dict.fromkeys(key for own in settings.values() for key in own):
                values = {name: own.get(key, "none") for name, own in settings.items()}
                # What one kind lacks altogether is said by its `kind`.
                kind = f"{key.partition('.')[0]}.kind"
                kinds = {own.get(kind) for own in settings.values() if key in own}
                peers = [name for name, own in settings.items() if own.get(kind) in kinds]
                if len({values[name] for name in peers}) > 1:
                    found.setdefault(key, values)
        rows += [{"phase": phase.name, "key": key, "values": values} for key, values in found.items()]
        rows += [] if found else [{"phase": phase.name, "key": "", "values": {}}]
    return rows


def flat(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if prefix == "agent.losses." and key != "own" and value:
            yield prefix + key, ", ".join(" ".join(option) for option in flat(value))
        elif isinstance(value, dict) and key not in UNSAID:
            yield from flat(value, prefix if key in ("own", "part") else f"{prefix}{key}.")
        elif key not in UNSAID and value not in (None, []):
            yield prefix + key, value if isinstance(value, str) else json.dumps(value).replace('"', "")
