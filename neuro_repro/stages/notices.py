"""What `check`, `run` and the report all say about an experiment's design."""

from collections.abc import Iterator
from itertools import groupby
from textwrap import indent

from neuro_repro.envs.tabular.grid import random_goal
from neuro_repro.spec.blindness import blind_pixels
from neuro_repro.spec.differences import differences
from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.grid import Grid

SEEDS_NAMED = 10


def design_warnings(experiment: Experiment) -> list[str]:
    return list(
        dict.fromkeys(
            [*_blind_encoders(experiment), *_unpaired_goals(experiment), *_only_penalties(experiment)]
        )
    )


def _blind_encoders(experiment: Experiment) -> Iterator[str]:
    for variant in experiment.variants:
        whose = f" of `{variant.condition}`" * (len(experiment.conditions) > 1)
        for phase in variant.phases:
            if count := blind_pixels(phase):
                yield (
                    f"In `{phase.name}`, the encoder{whose} is blind to {count:,} pixels. Give its layers "
                    "`pad: true`, and no stride longer than its kernel."
                )


def _unpaired_goals(experiment: Experiment) -> Iterator[str]:
    for phases in zip(*(variant.phases for variant in experiment.variants), strict=True):
        grids = {p.env for p in phases if isinstance(p.env, Grid) and p.env.goal == "random"}
        # A goal that the spec moves differently is meant to differ.
        if len({g.map for g in grids}) < 2 or len({(g.goal_moves, g.goal_distance) for g in grids}) > 1:
            continue
        one_of_each = {grid.map: grid for grid in grids}.values()
        if seeds := [s for s in experiment.seeds if len({random_goal(g, s) for g in one_of_each}) > 1]:
            named = ", ".join(map(str, seeds[:SEEDS_NAMED])) + ", ..." * (len(seeds) > SEEDS_NAMED)
            yield (
                f"In `{phases[0].name}`, {len(seeds)} of {experiment.spec.seeds} seeds ({named}) drew a goal "
                "that not every map allows, so their goals differ. Mark the same cells with ? in all maps."
            )


def _only_penalties(experiment: Experiment) -> Iterator[str]:
    for phase in (phase for variant in experiment.variants for phase in variant.phases):
        if isinstance(phase.env, Grid) and phase.env.return_range[0] < 0 == phase.env.return_range[1]:
            yield f"In `{phase.name}` nothing pays, so every score is 0. `of: reward` shows the avoidance."


def design_lines(experiment: Experiment) -> Iterator[str]:
    """For the terminal."""
    before = None
    for phase, rows in groupby(differences(experiment), lambda row: row["phase"]):
        found = {row["key"]: row["values"] for row in rows if row["key"]}
        if found and found == before:
            yield f"In `{phase}` they differ in the same way."
            continue
        before = found
        yield f"In `{phase}` the conditions " + ("differ in:" if found else "have the same settings.")
        for key, values in found.items():
            if any("\n" in value for value in values.values()):
                yield f"  {key}:"
                yield from (f"    {name}:\n{indent(value, 6 * ' ')}" for name, value in values.items())
            else:
                yield f"  {key}: " + "; ".join(f"{value} in {name}" for name, value in values.items())
    yield from (f"Warning: {warning}" for warning in design_warnings(experiment))
