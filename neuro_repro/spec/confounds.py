"""Refuses sweeps and phases that would make conditions alike, or label the same runs differently."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from neuro_repro.errors import InputError
from neuro_repro.spec.differences import differences
from neuro_repro.spec.document import Mapping, Place
from neuro_repro.spec.edits import value_at
from neuro_repro.spec.experiment import Experiment, Variant, value_label
from neuro_repro.spec.phase import History, history_of


def check_sweep_matters(key: str, variants: Sequence[Variant], place: Place) -> None:
    if key.startswith("agent.") and all(p.sources and not p.learn for v in variants for p in v.phases):
        raise InputError(f"{place}: sweeping `{key}` changes nothing, since no phase learns.")
    others = {(v.phases, v.condition, *(label for k, label in v.point.items() if k != key)) for v in variants}
    labels = {variant.point[key] for variant in variants}
    if len(labels) > 1 and len(others) * len(labels) == len(variants):
        raise InputError(
            f"{place}: sweeping `{key}` changes nothing. "
            "A sweep adds no loss: give a condition that loss first."
        )


def check_conditions_stay_apart(
    conditions: dict[str, Any], variants: Sequence[Variant], place: Place
) -> None:
    seen: dict[Any, str] = {}
    for variant in variants:
        other = seen.setdefault((variant.phases, *variant.point.values()), variant.condition)
        if value_label(conditions[other] or {}) != value_label(conditions[variant.condition] or {}):
            raise InputError(
                f"{place}: with this sweep, the conditions `{other}` and `{variant.condition}` are the same. "
                "Set what they differ in either in the conditions or in the sweep, not in both."
            )


def check_controls_gain_no_loss(
    document: Mapping, conditions: dict[str, Any], variants: Sequence[Variant]
) -> None:
    """A later phase that tunes a loss for the conditions that have it would give it to the others too."""
    firsts = [next(group) for _, group in groupby(variants, lambda variant: variant.condition)]
    for index, entry in enumerate(document["phases"][1:], 1):
        written = value_at(entry, ["agent", "losses"])
        for name in written if isinstance(written, Mapping) else ():
            having = [v for v in firsts if _has_loss(v, index - 1, name)]
            for variant in firsts if having else ():
                asked = value_at(
                    conditions[variant.condition], ["phases", entry["name"], "agent", "losses", name]
                )
                if variant not in having and _has_loss(variant, index, name) and not asked:
                    raise InputError(
                        f"{written.places[name]}: this would also give the {name} loss to "
                        f"`{variant.condition}`, which lacks it. "
                        f"Set it under each condition's `phases: {{{entry['name']}: ...}}` instead."
                    )


def check_no_difference_is_erased(document: Mapping, variants: Sequence[Variant]) -> None:
    """Conditions that start afresh with the same settings have the same results from there on."""
    for index, entry in enumerate(document["phases"][1:], 1):
        seen: dict[Any, Variant] = {}
        # A reset that a condition asks for itself makes a from-scratch control; two may coincide.
        for variant in variants if entry.get("reset") else ():
            if (carried := _carried_into(variant.phases, index)) is None:
                continue
            other = seen.setdefault((carried, variant.phases[index:]), variant)
            if other.phases != variant.phases:
                raise InputError(
                    f"{document['phases'].places[index]}: `{entry['name']}` resets all that "
                    f"`{other.label}` and `{variant.label}` learned, and gives them the same "
                    "settings, so they would end the same. Reset less, or set what they differ in under "
                    f"each condition's `phases: {{{entry['name']}: ...}}`."
                )


def _carried_into(phases: History, index: int) -> tuple[Any, ...] | None:
    """What decides the replay that a phase begins with; None if anything learned comes along."""
    *earlier, phase = history_of(phases, index)
    idle = {"prediction"} if "positive" not in phase.agent.active_losses else set()
    if set(phase.networks) - idle - set(phase.reset):
        return None
    if "replay" not in phase.agent.memories or not earlier or not phase.keeps_replay_of(earlier[-1]):
        return ()
    if any(before.agent.replay_settings() is None for before in earlier):
        return None
    return tuple((before.env, before.length, before.agent.replay_settings()) for before in earlier)


def check_differences_survive(written: Experiment, changed: Experiment, cause: str) -> None:
    """`changed` is `written` after `cause`, which applies to all conditions."""
    kept = {(row["phase"], row["key"]) for row in differences(changed)}
    phases = {phase for phase, _ in kept}
    for row in differences(written):
        if row["key"] and row["phase"] in phases and (row["phase"], row["key"]) not in kept:
            raise InputError(
                f"{cause} would make the conditions the same in `{row['key']}`, in which they differ in "
                f"`{row['phase']}`. Set it for one of them, under `conditions.NAME`."
            )


def check_no_control_is_treated(written: Experiment, changed: Experiment, cause: str) -> None:
    before = {variant.condition: variant.phases for variant in written.variants}
    for index in range(min(len(written.spec.phases), len(changed.spec.phases))):
        had = {name: set(phases[index].agent.active_losses) for name, phases in before.items()}
        treated = max(had, key=lambda name: len(had[name]))
        for variant in changed.variants:
            own = had.get(variant.condition, had[treated])
            if (gained := set(variant.phases[index].agent.active_losses) - own) and had[treated] - own:
                raise InputError(
                    f"{cause} would give the {min(gained)} loss to `{variant.condition}`, which is a control "
                    f"for `{treated}`. Set it for each condition that should have it, as in "
                    f"`conditions.{treated}.agent.losses.{min(gained)}.weight`."
                )


def _has_loss(variant: Variant, phase: int, name: str) -> bool:
    return name in variant.phases[phase].agent.active_losses
