"""Resolves the settings of every phase, for each condition at each point of the sweep.

Later wins: `start_from`, the spec's top, the first phase, the condition, the sweep, each later phase.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, product
from math import prod
from pathlib import Path
from typing import Any

from neuro_repro.errors import InputError
from neuro_repro.spec.agent import Agent
from neuro_repro.spec.base import Mistake, suggest
from neuro_repro.spec.confounds import (
    check_conditions_stay_apart,
    check_controls_gain_no_loss,
    check_no_difference_is_erased,
    check_sweep_matters,
)
from neuro_repro.spec.document import Mapping, Place
from neuro_repro.spec.edits import ASSIGNED, merged, position, value_at, with_value
from neuro_repro.spec.experiment import Variant, value_label
from neuro_repro.spec.explain import located, validated
from neuro_repro.spec.models import MAX_RUNS, Spec
from neuro_repro.spec.origin import Origin
from neuro_repro.spec.overrides import SETUP, check_nothing_is_beaten
from neuro_repro.spec.phase import Phase, history_of
from neuro_repro.spec.plugin import Plugin

MAX_VARIANTS = 1000
# A swept key's steps, one of its values, and where that was written.
Assignment = tuple[list[str], Any, Place]


def expand(spec: Spec, document: Mapping, plugin: Plugin | None, folder: Path) -> tuple[Variant, ...]:
    conditions = dict(zip(spec.conditions, (document.get("conditions") or {}).values(), strict=True))
    conditions = conditions or {"default": None}
    count = len(conditions) * prod(map(len, spec.sweep.values()))
    if count > MAX_VARIANTS or count * spec.seeds > MAX_RUNS:
        culprit = next(key for key in ("sweep", "conditions", "seeds") if document.get(key))
        raise InputError(
            f"{document.places[culprit]}: {count:,} combinations of condition and sweep make "
            f"{count * spec.seeds:,} runs; the limits are {MAX_VARIANTS:,} and {MAX_RUNS:,}. Split the spec."
        )
    variants, origin = [], None
    if spec.start_from:
        origin = Origin(folder / spec.start_from, spec.seed_range, plugin, document.places["start_from"])
    for name, condition in conditions.items():
        for point in product(*_sweep_axes(spec, document)):
            labels = {key: value_label(first[1]) for key, (first, *_) in zip(spec.swept, point, strict=True)}
            phases = _phases(
                document, condition or Mapping(), tuple(chain(*point)), plugin, origin, spec.memory_gb
            )
            columns = {".".join(steps): value_label(value) for steps, value, _ in chain(*point)}
            variants.append(Variant(name, labels, columns, phases))
    check_nothing_is_beaten(document)
    for key, written in zip(spec.swept, spec.sweep, strict=True):
        check_sweep_matters(key, variants, document["sweep"].places[written])
    if spec.sweep:
        check_conditions_stay_apart(conditions, variants, document.places["sweep"])
    check_controls_gain_no_loss(document, conditions, variants)
    check_no_difference_is_erased(document, variants)
    return tuple(variants)


def _sweep_axes(spec: Spec, document: Mapping) -> Iterator[list[list[Assignment]]]:
    for written in spec.sweep:
        values, place = document["sweep"][written], document["sweep"].places[written]
        paths = [_swept_path(key.strip(), place) for key in written.split(",")]
        rows = values if len(paths) > 1 else [[value] for value in values]
        if not all(isinstance(row, list) and len(row) == len(paths) for row in rows):
            raise InputError(
                f"{place}: `{written}` has {len(paths)} keys; make each value a list of that many."
            )
        if len({value_label(row[0]) for row in rows}) < len(rows):
            raise InputError(f"{place}: `{'.'.join(paths[0])}` lists a value twice; keep one.")
        yield [
            [(path, value, values.places[index]) for path, value in zip(paths, row, strict=True)]
            for index, row in enumerate(rows)
        ]


def _swept_path(key: str, place: Place) -> list[str]:
    steps = key.split(".")
    if steps[0] not in (*SETUP, "phases") or len(steps) < (3 if steps[0] == "phases" else 2):
        raise InputError(
            f"{place}: `{key}` cannot be swept. Give a whole key under agent, env or phases, "
            "such as agent.latent_size or phases.0.episodes."
        )
    if steps[0] == "phases" and steps[2] == "name":
        raise InputError(f"{place}: a phase's name cannot be swept; remove `{key}`.")
    return steps


def _overlaid(base: Mapping, changes: Mapping) -> Mapping:
    """Like `merged`, where an empty `agent:` or `env:` changes nothing."""
    result = merged(base, Mapping().take(changes, *(k for k in changes if k not in SETUP or changes[k])))
    _check_mark_counts(base, changes, result)
    return result


def _check_mark_counts(base: Mapping, changes: Mapping, result: Mapping) -> None:
    """A G that is drawn after `goal: [row, column]` was set would be ignored."""
    if not isinstance(goal := value_at(result, ["env", "goal"]), list) or "map" not in result["env"]:
        return
    before, now = ("".join(str(value_at(block, ["env", "map"]) or "").split()) for block in (base, result))
    marks, earlier_marks = ([i for i, char in enumerate(text) if char == "G"] for text in (now, before))
    map_place, goal_place = (result["env"].places[key] for key in ("map", "goal"))
    is_redrawn = marks != earlier_marks and value_at(changes, ["env", "goal"]) is None
    if marks and (is_redrawn or (ASSIGNED in map_place.source and ASSIGNED not in goal_place.source)):
        raise InputError(
            f"{map_place}: `goal: [{', '.join(map(str, goal))}]` still holds, so this map's G would be "
            "ignored. Set `goal: map` beside it."
        )


def _phases(
    document: Mapping,
    condition: Mapping,
    point: tuple[Assignment, ...],
    plugin: Plugin | None,
    origin: Origin | None,
    memory_gb: float,
) -> tuple[Phase, ...]:
    entries, own = document["phases"], condition.get("phases") or Mapping()
    names = [entry["name"] for entry in entries]
    for name in own:
        if name not in names:
            raise InputError(f"{own.places[name]}: there is no phase `{name}`. {suggest(name, names)}.")
        if "name" in (own[name] or ()):
            raise InputError(f"{own[name].places['name']}: a condition cannot rename a phase; remove `name`.")
    phases: list[Phase] = []
    settings = _overlaid(origin.settings, Mapping().take(document, *SETUP)) if origin else document
    for index, entry in enumerate(entries):
        settings = _overlaid(Mapping().take(settings, *(key for key in SETUP if settings.get(key))), entry)
        if index == 0:
            settings = _overlaid(settings, Mapping().take(condition, *SETUP))
        settings = _overlaid(settings, own.get(entry["name"]) or Mapping())
        for steps, value, place in point:
            target, path = (
                (position(entries, steps[1], place), steps[2:]) if steps[0] == "phases" else (0, steps)
            )
            if target == index:
                has_controls = len(document.get("conditions") or ()) > 1
                settings = _swept(settings, path, value, place, has_controls, plugin)
        phase = validated(Phase, settings, entries.places[index], plugin)
        try:
            *learned, _ = history_of((*phases, phase), index)
            if origin:
                phase._sources = origin.sources
            if origin and not learned:
                origin.check(phase)
            elif phases:
                phase.check_follows((learned or phases)[-1])
            phase.check_size(memory_gb)
            phase.env.check_trainable()
        except Mistake as mistake:
            raise located(mistake, settings, entries.places[index]) from None
        phases.append(phase)
    return tuple(phases)


def _swept(
    settings: Mapping, path: list[str], value: Any, place: Place, has_controls: bool, plugin: Plugin | None
) -> Mapping:
    """Sweeping a loss, or its options, must not give that loss to a control that lacks it."""
    if path[:2] == ["agent", "losses"] and len(path) > (2 if has_controls else 3):
        with suppress(Mistake, KeyError):  # An unknown agent or loss is reported with the phase.
            losses: Any = Agent.named(value_at(settings, ["agent", "kind"]), plugin).model_fields["losses"]
            written, default = value_at(settings, path[:2]), losses.default.defaults(plugin)[path[2]]
            loss = (written if isinstance(written, dict) else {}).get(path[2], default)
            if not loss or (has_controls and value_label(value_at(loss, ["weight"])) == "0"):
                return settings
    return with_value(settings, path, merged(value_at(settings, path), value), place)
