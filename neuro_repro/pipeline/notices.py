"""What `check`, `run` and the report all say about an experiment's design."""

from collections.abc import Iterator
from itertools import groupby
from textwrap import indent

from neuro_repro.spec.blindness import blind_pixels
from neuro_repro.spec.differences import differences
from neuro_repro.spec.experiment import Experiment


def design_warnings(experiment: Experiment) -> list[str]:
    warnings = []
    for phases in zip(*(variant.phases for variant in experiment.variants), strict=True):
        for variant, phase in zip(experiment.variants, phases, strict=True):
            if count := blind_pixels(phase):
                whose = f" of `{variant.condition}`" * (len(experiment.conditions) > 1)
                warnings.append(
                    f"In `{phase.name}`, the encoder{whose} is blind to {count:,} pixels. Give its layers "
                    "`pad: true`, and no stride longer than its kernel."
                )
        tasks = list(dict.fromkeys(phase.env for phase in phases))
        warnings += [
            f"In `{phase.name}`, {text}" for task in tasks for text in task.warnings(tasks, experiment.seeds)
        ]
    return list(dict.fromkeys(warnings))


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
