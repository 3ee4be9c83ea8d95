"""What `check` prints about a valid spec."""

from collections.abc import Iterator
from textwrap import indent

from neuro_repro.pipeline.notices import design_lines
from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.phase import Phase
from neuro_repro.training.schedule import finish_seconds, waves

SETTINGS_LISTED = 20
STARTUP_SECONDS = 10


def describe(experiment: Experiment, jobs: int) -> Iterator[str]:
    spec, variants = experiment.spec, experiment.variants
    yield f"{spec.name} is valid: {experiment.size}."
    for variant in variants[:SETTINGS_LISTED]:
        yield f"  {variant.label}"
    if rest := variants[SETTINGS_LISTED:]:
        yield f"  and {len(rest)} more"
    for phases in zip(*(variant.phases for variant in variants), strict=True):
        summaries = dict.fromkeys(map(_summary, phases))
        yield f"Phase {phases[0].name}: {'; or '.join(summaries)}"
        for drawing in dict.fromkeys(phase.env.drawing for phase in phases):
            yield indent(drawing, "  ")
    yield from design_lines(experiment)
    seconds = STARTUP_SECONDS + sum(
        finish_seconds(wave, jobs) for wave in waves(variants, experiment.seeds, jobs, None)
    )
    yield f"Estimated time on {jobs} {'core' if jobs == 1 else 'cores'}: about {_duration(seconds)}."


def _summary(phase: Phase) -> str:
    length = f"{phase.length:,} {phase.unit}{'' if phase.learn else ' without learning'}"
    changes = {"freeze": phase.freeze, "reset": phase.reset, "keep": phase.keep}
    return ", ".join([length, *(f"{key} {' and '.join(parts)}" for key, parts in changes.items() if parts)])


def _duration(seconds: float) -> str:
    if seconds < 95:
        return f"{round(seconds, -1):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"
