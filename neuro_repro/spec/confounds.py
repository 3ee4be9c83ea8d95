"""Refuses sweeps and phases that would make conditions alike, or label the same runs differently."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from neuro_repro.errors import InputError
from neuro_repro.spec.document import Mapping, Place
from neuro_repro.spec.edits import value_at
from neuro_repro.spec.experiment import Variant, value_label


def check_sweep_matters(key: str, variants: Sequence[Variant], place: Place) -> None:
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


def _has_loss(variant: Variant, phase: int, name: str) -> bool:
    return name in variant.phases[phase].agent.active_losses
