"""What `check` prints about a valid spec."""

from collections.abc import Iterator
from textwrap import indent

from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.grid import Grid
from neuro_repro.spec.gym import Gym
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
        summaries = dict.fromkeys(
            f"{phase.length:,} {phase.agent.unit}"
            + "".join(
                f", {key} {' and '.join(parts)}"
                for key in ("freeze", "reset", "keep")
                if (parts := getattr(phase, key))
            )
            for phase in phases
        )
        yield f"Phase {phases[0].name}: {'; or '.join(summaries)}"
        for drawing in dict.fromkeys(phase.env.drawing for phase in phases):
            yield indent(drawing, "  ")
        if any(map(_has_blind_edge, phases)):
            yield "  The encoder leaves out the image's last row or column: the agent is blind there."
    seconds = STARTUP_SECONDS + sum(
        finish_seconds(wave, jobs) for wave in waves(variants, experiment.seeds, jobs, None)
    )
    yield f"Estimated time on {jobs} {'core' if jobs == 1 else 'cores'}: about {_duration(seconds)}."


def _has_blind_edge(phase: Phase) -> bool:
    """As in torch, what does not fill a last window is dropped. Round a maze that is usually wall."""
    maps = [layer for layer in phase.networks["encoder"] if layer.is_map]
    seen = maps[-1].positions if maps else phase.env.image_shape
    for layer in reversed(maps):
        rows, columns = ((side - 1) * layer.stride + layer.window[0] for side in seen)
        seen = rows, columns
    if isinstance(phase.env, Grid) and phase.env.pixels == "plain":
        return any(row >= seen[0] or column >= seen[1] for row, column in phase.env.cells())
    return isinstance(phase.env, Grid | Gym) and seen != phase.env.image_shape


def _duration(seconds: float) -> str:
    if seconds < 95:
        return f"{round(seconds, -1):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"
