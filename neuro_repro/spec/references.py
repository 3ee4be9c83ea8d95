"""Checks that the names in a spec are distinct, and that analyses and claims name what exists."""

import re
from collections.abc import Sequence

from neuro_repro.spec.analysis import Analysis
from neuro_repro.spec.base import Mistake, require
from neuro_repro.spec.claims import Test
from neuro_repro.spec.experiment import Experiment, value_label
from neuro_repro.spec.explain import Path

TASK_FIGURE = "task"


def check_distinct(names: Sequence[tuple[str, Path]]) -> None:
    """Case does not count, as it does not in the file names of macOS and Windows."""
    seen = set()
    for name, path in names:
        if name.strip().casefold() in seen:
            raise Mistake(f"the name `{name}` is taken; give this one another `name`", *path)
        seen.add(name.strip().casefold())


def check_references(experiment: Experiment) -> None:
    spec = experiment.spec
    for phases in zip(*(variant.phases for variant in experiment.variants), strict=True):
        if len({phase.unit for phase in phases}) > 1:
            problem = f"`{phases[0].name}` is measured in episodes in one condition and in steps in another"
            raise Mistake(f"{problem}, so they cannot be compared. Give each a spec of its own", "conditions")
    labels = [(analysis.label, ("analyses", index)) for index, analysis in enumerate(spec.analyses)]
    check_distinct([(TASK_FIGURE, ()), *labels])
    for index, analysis in enumerate(spec.analyses):
        try:
            _check_analysis(analysis, experiment)
        except Mistake as mistake:
            raise Mistake(str(mistake), "analyses", index, *mistake.path) from None
    for index, claim in enumerate(spec.claims):
        for number, test in enumerate(claim.tests):
            _check_test(test, experiment, ("claims", index, "tests", number))


def _check_analysis(analysis: Analysis, experiment: Experiment) -> None:
    for name in analysis.shown:
        require(name, experiment.conditions, "condition", "shown")
    require(analysis.baseline_condition, experiment.conditions, "condition", "baseline")
    require(analysis.phase, (phase.name for phase in experiment.spec.phases), "phase", "phase")
    for variant in experiment.variants:
        for phase in analysis.phases_of(variant.phases):
            analysis.check(phase)


def _check_test(test: Test, experiment: Experiment, path: Path) -> None:
    analyses, swept = {analysis.label: analysis for analysis in experiment.analyses}, experiment.spec.swept
    require(test.analysis, analyses, "analysis", *path, "analysis")
    analysis = analyses[test.analysis]
    last = analysis.phases_of(experiment.variants[0].phases)[-1]
    require(test.measure, analysis.measures_in(last), "measure", *path, "measure")
    if setting := analysis.lacking().get(test.measure):
        raise Mistake(f"give the analysis `{test.analysis}` {setting}", *path, "measure")
    for name in test.of:
        require(name, experiment.conditions, "condition", *path, "of")
    require(test.minus, experiment.conditions, "condition", *path, "minus")
    require(test.across, swept, "swept key", *path, "across")
    if test.across and not all(re.fullmatch(r"[\d.e+-]+", v.point[test.across]) for v in experiment.variants):
        raise Mistake("a slope needs a key that is swept over numbers; choose another", *path, "across")
    named = {test.across}
    for field, key, values in test.chosen:
        require(key, (other for other in swept if other not in named), "swept key", *path, field, key)
        named.add(key)
        for value in map(value_label, values):
            require(value, (v.point[key] for v in experiment.variants), "value", *path, field, key)
    for key in swept:
        if key not in named:
            raise Mistake(
                f"`{key}` is swept; add `where: {{{key}: ...}}` to say which value is tested", *path
            )
