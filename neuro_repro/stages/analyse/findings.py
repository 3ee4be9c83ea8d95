"""What an analysis gives, and the usual way from values for each seed to a figure's table."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from neuro_repro.analysis.statistics import mean_interval
from neuro_repro.figures.chart import SEED_COLUMN, Chart
from neuro_repro.spec.experiment import Experiment, Variant
from neuro_repro.spec.phase import Phase


@dataclass(frozen=True)
class Findings:
    chart: Chart
    table: pd.DataFrame  # what is drawn
    samples: pd.DataFrame  # a row for each run, phase and checkpoint, with the measures in columns
    comparisons: pd.DataFrame | None = None  # between conditions


# What several analyses of one experiment share. The stage empties it, since a notebook's workers live on.
COMPUTED: dict[Any, Any] = {}


def identity(variant: Variant, phase: Phase) -> dict[str, str]:
    return {"condition": variant.condition, **variant.point, "phase": phase.name}


def seeds_note(experiment: Experiment, each_seed: bool = False) -> str:
    seeds = experiment.spec.seeds
    if each_seed and seeds > 1:
        return f"Each of {seeds} seeds, and their mean."
    return f"Mean and 95% interval over {seeds} seeds." if seeds > 1 else "One seed, so no interval."


def labels(table: pd.DataFrame, keys: list[str]) -> Any:
    """For each row, the values of those keys that vary."""
    parts = [
        table[key] if key in ("condition", "phase") else f"{words(key)} " + table[key]
        for key in keys
        if table[key].nunique() > 1
    ]
    return parts[0].str.cat(parts[1:], sep=", ") if parts[1:] else parts[0] if parts else ""


def words(key: str) -> str:
    return (
        key.removeprefix("agent.")
        .removeprefix("losses.")
        .removeprefix("env.")
        .replace("_", " ")
        .replace(".", " ")
    )


def arranged(table: pd.DataFrame, swept: list[str], *within_phase: str) -> tuple[pd.DataFrame, int]:
    """Adds `series` and `panel`, and chooses the number of columns.

    Conditions are the series, or the first swept key if there is one condition. The rest makes panels.
    """
    by_sweep = table["condition"].nunique() == 1 and swept and table[swept[0]].nunique() > 1
    series = labels(table, swept[:1]) if by_sweep else table["condition"]
    varying = [key for key in within_phase if table.groupby("phase")[key].nunique().max() > 1]
    panel = labels(
        table.astype(dict.fromkeys(varying, str)), [*(swept[1:] if by_sweep else swept), "phase", *varying]
    )
    phases = table["phase"].nunique()
    return table.assign(panel=panel, series=series), phases if 1 < phases <= 4 else 3


def seed_columns(seeds: Iterable[Any], values: Iterable[Any]) -> dict[str, Any]:
    """A figure whose table has these shows each seed in place of the interval."""
    return {f"{SEED_COLUMN}{seed}": value for seed, value in zip(seeds, values, strict=True)}


def averaged(
    experiment: Experiment, values: pd.DataFrame, measure: str, *keys: str, each_seed: bool = False
) -> pd.DataFrame:
    """The mean and interval over seeds, for each condition, sweep point, phase and value of `keys`."""
    by = ["condition", *experiment.spec.swept, "phase", *keys]
    return pd.DataFrame(
        dict(zip(by, key, strict=True))
        | mean_interval(group[measure])
        | (seed_columns(group["seed"], group[measure]) if each_seed else {})
        for key, group in values.groupby(by, sort=False)
    )


def run_labels(experiment: Experiment, table: pd.DataFrame, *keys: str) -> Any:
    """Tells apart the conditions, sweep points, phases and values of `keys` in a table."""
    by = ["condition", *experiment.spec.swept, "phase", *keys]
    return labels(table[by].astype(str), by)


def panel_names(labels: Any, last: Any, joint: str = ", ") -> Any:
    """The labels, which may be empty, followed by `last`."""
    return (labels + joint + last).str.removeprefix(joint)


def profile(
    experiment: Experiment, values: pd.DataFrame, x: str, measure: str, each_seed: bool = False, **looks: Any
) -> tuple[Chart, pd.DataFrame]:
    """Plots a measure along `x`, with a line for each condition."""
    table, columns = arranged(
        averaged(experiment, values, measure, "checkpoint", x, each_seed=each_seed),
        experiment.spec.swept,
        "checkpoint",
    )
    note = f"{seeds_note(experiment, each_seed)} {looks.pop('note', '')}".strip()
    return Chart(kind="lines", x=x, note=note, columns=columns, **looks), table


def summarised(experiment: Experiment, samples: pd.DataFrame, measure: str, **looks: Any) -> Findings:
    """Plots a measure against the checkpoint if there are several, else against the first swept key."""
    swept, table = experiment.spec.swept, averaged(experiment, samples, measure, "checkpoint")
    if table.duplicated(["condition", *swept, "phase"]).any():
        axis = {"kind": "lines", "x": "checkpoint", "x_label": "Episode"}
    elif swept:
        x = swept.pop(0)
        axis = {"kind": "lines", "x": x, "x_label": words(x).capitalize()}
        if (numbers := pd.to_numeric(table[x], errors="coerce")).notna().all():
            table = table.loc[numbers.sort_values(kind="stable").index]
    else:
        axis = {"kind": "dots"}
    table, columns = arranged(table, swept)
    note = seeds_note(experiment)
    if missing := samples[measure].isna().sum():
        note += f" {missing} of {len(samples)} values are undefined and left out."
    return Findings(Chart(**axis, **looks, note=note, columns=columns), table, samples)
