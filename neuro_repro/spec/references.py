"""Checks that the names in a spec are distinct, and that analyses and claims name what exists."""

import re
from collections.abc import Iterable, Sequence
from math import prod

from neuro_repro.spec.analyses import RecordedAnalysis
from neuro_repro.spec.base import Mistake
from neuro_repro.spec.claims import Test
from neuro_repro.spec.dqn_analyses import LayerAnalysis
from neuro_repro.spec.experiment import Experiment, value_label
from neuro_repro.spec.explain import Path, suggest
from neuro_repro.spec.layer_analyses import AnyLayer, Lesion
from neuro_repro.spec.models import AnyAnalysis
from neuro_repro.spec.phase import History, Phase

TASK_FIGURE = "task"
MAX_RECORDED_VALUES = 100_000_000
RANKED_IN = {"information": ("grid", "ring"), "evidence": ("towers",), "position": ("towers",)}


def check_distinct(names: Sequence[tuple[str, Path]]) -> None:
    """Case does not count, as it does not in the file names of macOS and Windows."""
    seen = set()
    for name, path in names:
        if name.strip().casefold() in seen:
            raise Mistake(f"the name `{name}` is taken; give this one another `name`", *path)
        seen.add(name.strip().casefold())


def check_references(experiment: Experiment) -> None:
    spec = experiment.spec
    if len({variant.phases[0].agent.kind for variant in experiment.variants}) > 1:
        raise Mistake("a spec holds one kind of agent; give each kind a spec of its own", "conditions")
    labels = [(analysis.label, ("analyses", index)) for index, analysis in enumerate(spec.analyses)]
    check_distinct([(TASK_FIGURE, ()), *labels])
    for index, analysis in enumerate(spec.analyses):
        for key, names in {
            "shown": analysis.shown,
            "baseline": [getattr(analysis, "baseline", None)],
        }.items():
            for name in names:
                _require(name, experiment.conditions, "condition", "analyses", index, key)
        for variant in experiment.variants:
            _check_analysis(analysis, variant.phases, ("analyses", index))
    for index, claim in enumerate(spec.claims):
        for number, test in enumerate(claim.tests):
            _check_test(test, experiment, ("claims", index, "tests", number))


def _require(value: object, choices: Iterable[str], what: str, *path: str | int) -> None:
    choices = list(dict.fromkeys(choices))
    if value is not None and value not in choices:
        raise Mistake(f"there is no {what} `{value}`. {suggest(value, choices)}", *path)


def _check_analysis(analysis: AnyAnalysis, phases: History, path: Path) -> None:
    _require(analysis.phase, (phase.name for phase in phases), "phase", *path, "phase")
    for phase in analysis.phases_of(phases):
        if analysis.tasks and phase.env.kind not in analysis.tasks:
            tasks = " or ".join(analysis.tasks)
            raise Mistake(
                f"`{analysis.kind}` needs a task of kind {tasks}, not {phase.env.kind}; remove it",
                *path,
                "kind",
            )
        if isinstance(analysis, LayerAnalysis):
            check_recording(phase, analysis.layer, getattr(analysis, "steps", None), *path)
        if isinstance(analysis, AnyLayer):
            check_recording(phase, analysis.layer_of(phase), analysis.steps, *path)
        if isinstance(analysis, Lesion):
            _check_lesion(analysis, phase, path)
        if not isinstance(analysis, RecordedAnalysis):
            continue
        chosen = analysis.chosen(phase.checkpoints)
        if unsaved := [episode for episode in chosen if episode not in phase.checkpoints]:
            raise Mistake(
                f"phase `{phase.name}` saves no checkpoint after episode {unsaved[0]}; its last is "
                f"{phase.checkpoints[-1]}. Give it a `checkpoint_every` that divides this, or write `last`",
                *path,
                "at",
            )
        if analysis.compares and len(chosen) < 2:
            message = (
                f"`{analysis.kind}` compares two checkpoints. Give phase `{phase.name}` a `checkpoint_every`"
            )
            raise Mistake(message, *path, "at")


def check_recording(phase: Phase, name: str, steps: int | None, *path: str | int) -> None:
    _require(name, phase.layers, "layer", *path, "layer")
    layer = phase.layers[name][1]
    values = (
        (phase.recorded_steps(steps) or getattr(phase.env, "states", 0))
        * layer.outputs
        * prod(layer.positions)
    )
    if values > MAX_RECORDED_VALUES:
        message = f"a recording would hold {values:,} values; the limit is {MAX_RECORDED_VALUES:,}."
        raise Mistake(f"{message} Choose a later layer, or fewer steps", *path, "layer")


def _check_lesion(lesion: Lesion, phase: Phase, path: Path) -> None:
    name, layer = phase.layers[lesion.layer_of(phase)]
    if layer.kind == "pool":
        raise Mistake("a pool layer has no weights; silence the convolution below it", *path, "layer")
    if not name.startswith(("encoder.", "value.", "core.", "actor.")):
        raise Mistake(f"`{name}` plays no part in acting, so no lesion there changes a score", *path, "layer")
    needed = max(lesion.units) + 1 if lesion.units else max(lesion.counts)
    if needed > layer.outputs:
        key = "units" if lesion.units else "counts"
        raise Mistake(f"`{name}` has {layer.outputs} units, numbered from 0; lower this", *path, key)
    if phase.env.kind not in (tasks := RANKED_IN.get(lesion.rank_by, (phase.env.kind,))):
        raise Mistake(f"this ranking needs a task of kind {' or '.join(tasks)}", *path, "rank_by")


def _check_test(test: Test, experiment: Experiment, path: Path) -> None:
    analyses, swept = {analysis.label: analysis for analysis in experiment.analyses}, experiment.spec.swept
    _require(test.analysis, analyses, "analysis", *path, "analysis")
    _require(test.measure, analyses[test.analysis].measures, "measure", *path, "measure")
    if test.measure == "time_to_criterion" and getattr(analyses[test.analysis], "threshold", 0) is None:
        raise Mistake(f"give the analysis `{test.analysis}` a `criterion`", *path, "measure")
    if test.measure == "distance_minus_shuffled" and not getattr(analyses[test.analysis], "shuffled", True):
        raise Mistake(f"give the analysis `{test.analysis}` `shuffled: true`", *path, "measure")
    for name in test.of:
        _require(name, experiment.conditions, "condition", *path, "of")
    _require(test.minus, experiment.conditions, "condition", *path, "minus")
    _require(test.across, swept, "swept key", *path, "across")
    if test.across and not all(re.fullmatch(r"[\d.e+-]+", v.point[test.across]) for v in experiment.variants):
        raise Mistake("a slope needs a key that is swept over numbers; choose another", *path, "across")
    named, single = {test.across}, {key: (value,) for key, value in test.where.items()}
    for field, chosen in (("where", single), ("mean_over", test.mean_over)):
        for key, values in chosen.items():
            _require(key, (other for other in swept if other not in named), "swept key", *path, field, key)
            named.add(key)
            for value in map(value_label, values):
                _require(value, (v.point[key] for v in experiment.variants), "value", *path, field, key)
    for key in swept:
        if key not in named:
            raise Mistake(
                f"`{key}` is swept; add `where: {{{key}: ...}}` to say which value is tested", *path
            )
