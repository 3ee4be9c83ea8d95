"""What an analysis gives, and the usual way from values for each seed to a figure's table."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neuro_repro.figures.chart import MARKED_POINTS, SEED_COLUMN, Chart
from neuro_repro.files import Array
from neuro_repro.measures.statistics import UNBOUNDED, Range, mean_band, mean_interval
from neuro_repro.spec.experiment import Experiment

MOST_SEEDS_DRAWN = 100
HEATMAP_COLUMNS = ["condition", "panel", "x", "y", "value"]


@dataclass(frozen=True)
class Measure:
    within: Range | pd.Series = UNBOUNDED  # or a range for each row of the samples
    words: str = ""  # for a sentence
    observed: str = ""  # the column that is 0 where a value is censored

    def range_in(self, rows: pd.DataFrame) -> Range:
        if isinstance(self.within, tuple):
            return self.within
        lows, highs = zip(*self.within[rows.index], strict=True)
        return min(lows), max(highs)


@dataclass(frozen=True)
class Findings:
    chart: Chart
    table: pd.DataFrame  # what is drawn
    # A row for each run, phase and checkpoint, with the measures in columns.
    samples: pd.DataFrame = field(default_factory=pd.DataFrame)
    measures: Mapping[str, Measure] = field(default_factory=dict)
    # For runs of unequal length: measures some rows of the samples again, over the time that all of them had.
    remeasure: Callable[[pd.DataFrame], tuple[pd.DataFrame, dict[str, Measure]]] | None = None

    def among(self, rows: pd.DataFrame) -> "Findings":
        """What holds when only these rows of the samples are compared."""
        samples, measures = self.remeasure(rows) if self.remeasure else (rows, self.measures)
        return replace(self, samples=samples, measures=measures)

    def measure(self, name: str) -> Measure:
        return self.measures.get(name, Measure())


def ranged(**ranges: Range) -> dict[str, Measure]:
    return {name: Measure(within) for name, within in ranges.items()}


def labels(table: pd.DataFrame, keys: list[str]) -> Any:
    """For each row, the values of those keys that vary."""
    parts = [
        table[key] if key in ("condition", "phase") else f"{words(key)} " + table[key]
        for key in keys
        if table[key].nunique() > 1
    ]
    return parts[0].str.cat(parts[1:], sep=", ") if parts[1:] else parts[0] if parts else ""


def words(key: str) -> str:
    key = re.sub(r"^phases\.[^.]+\.(?=agent|env)", "", key)
    key = key.removeprefix("agent.").removeprefix("losses.").removeprefix("env.")
    return key.replace("_", " ").replace(".", " ")


def seed_columns(seeds: Collection[Any], values: Iterable[Any]) -> dict[str, Any]:
    """A figure whose table has these shows each seed."""
    columns = {f"{SEED_COLUMN}{seed}": value for seed, value in zip(seeds, values, strict=True)}
    return columns if 1 < len(seeds) <= MOST_SEEDS_DRAWN else {}


def panel_names(labels: Any, last: Any, joint: str = ", ") -> Any:
    """The labels, which may be empty, followed by `last`."""
    return (labels + joint + last).str.removeprefix(joint)


def unit_range(values: Any) -> Any:
    """A Series, or each column of a DataFrame, scaled from 0 to 1."""
    return (values - values.min()) / (values.max() - values.min())


def pixel_table(panel: str, name: str, image: Array) -> pd.DataFrame:
    row, column = np.indices(image.shape).reshape(2, -1)
    return pd.DataFrame({"panel": panel, "row": row, "column": column, name: image.ravel()})


class Study:
    """An experiment and its output folder, as an analysis is given them."""

    def __init__(self, experiment: Experiment, out: Path) -> None:
        self.experiment, self.out = experiment, out
        self.seeds, self.swept = experiment.seeds, experiment.spec.swept
        self.units = {phase.name: phase.unit for phase in experiment.variants[0].phases}
        self.example_note = f"Seed {self.seeds[0]} of {len(self.seeds)}. "
        self.computed: dict[Any, Any] = {}  # what several analyses share

    def time_axis(self, phases: Iterable[str]) -> str:
        """`episode` or `step`; `time` if some of these phases are measured in each."""
        first, *others = {self.units[phase] for phase in phases}
        return "time" if others else first.removesuffix("s")

    def seeds_note(self, table: pd.DataFrame, x: str = "", is_curve: bool = False) -> str:
        """Says what the figure of `table` shows."""
        seeds = len(self.seeds)
        if seeds == 1:
            return "One seed, so no interval."
        mean = f"Mean and 95% {'Student-t band' if is_curve else 'interval'} over {seeds} seeds"
        if f"{SEED_COLUMN}{self.seeds[0]}" not in table:
            return f"{mean}."
        if x and table[x].nunique() > MARKED_POINTS:
            return f"Each of {seeds} seeds, and their mean."
        return f"{mean}; each small circle is one."

    def arranged(self, table: pd.DataFrame, *within_phase: str, skip: int = 0) -> tuple[pd.DataFrame, int]:
        """Adds `series` and `panel`, and chooses the number of columns.

        Conditions are the series, or the first swept key if there is one condition. The rest makes panels.
        """
        swept = self.swept[skip:]
        by_sweep = table["condition"].nunique() == 1 and swept and table[swept[0]].nunique() > 1
        series = labels(table, swept[:1]) if by_sweep else table["condition"]
        varying = [key for key in within_phase if table.groupby("phase")[key].nunique().max() > 1]
        keys = [*(swept[1:] if by_sweep else swept), "phase", *varying]
        panel = labels(table.astype(dict.fromkeys(varying, str)), keys)
        phases = table["phase"].nunique()
        return table.assign(panel=panel, series=series), phases if 1 < phases <= 4 else 3

    def averaged(
        self,
        values: pd.DataFrame,
        column: str,
        measure: Measure,
        *keys: str,
        each_seed: bool = True,
        is_curve: bool = False,
    ) -> pd.DataFrame:
        """The mean and interval over seeds, for each condition, sweep point, phase and value of `keys`."""
        by = ["condition", *self.swept, "phase", *keys]
        return pd.DataFrame(
            dict(zip(by, key, strict=True))
            | (mean_band if is_curve else mean_interval)(group[column], measure.range_in(group))
            | (seed_columns(group["seed"], group[column]) if each_seed else {})
            for key, group in values.groupby(by, sort=False)
        )

    def run_labels(self, table: pd.DataFrame, *keys: str) -> Any:
        """Tells apart the conditions, sweep points, phases and values of `keys` in a table."""
        by = ["condition", *self.swept, "phase", *keys]
        return labels(table[by].astype(str), by)

    def profile(
        self, values: pd.DataFrame, x: str, measure: str, within: Range, **looks: Any
    ) -> tuple[Chart, pd.DataFrame]:
        """Plots a measure along `x`, with a line for each condition. A long one shows its seeds if asked."""
        each_seed = looks.pop("each_seed", False) or values[x].nunique() <= MARKED_POINTS
        own = ["series"] * ("series" in values)  # if a condition has several lines
        keys = *own, "checkpoint", x
        table = self.averaged(values, measure, Measure(within), *keys, each_seed=each_seed, is_curve=True)
        lines = table.pop("series") if own else None
        table, columns = self.arranged(table, "checkpoint")
        if lines is not None and (lines != table["condition"]).any():
            table["series"] = table["series"] + [
                line.removeprefix(name) for line, name in zip(lines, table["condition"], strict=True)
            ]
        note = f"{self.seeds_note(table, x, is_curve=True)} {looks.pop('note', '')}".strip()
        return Chart(kind="lines", x=x, note=note, columns=columns, **looks), table

    def summarised(self, samples: pd.DataFrame, name: str, measure: Measure, **looks: Any) -> Findings:
        """Plots a measure against the checkpoint if there are several, else against the first swept key."""
        table = self.averaged(samples, name, measure, "checkpoint")
        if table.duplicated(["condition", *self.swept, "phase"]).any():
            unit = self.time_axis(table["phase"])
            axis = {"kind": "lines", "x": "checkpoint", "x_label": unit.capitalize()}
        elif self.swept:
            x = self.swept[0]
            axis = {"kind": "lines", "x": x, "x_label": words(x).capitalize()}
            if (numbers := pd.to_numeric(table[x], errors="coerce")).notna().all():
                table = table.loc[numbers.sort_values(kind="stable").index]
        else:
            axis = {"kind": "dots"}
        table, columns = self.arranged(table, skip=axis.get("x") in self.swept)
        note = self.seeds_note(table, axis.get("x", ""))
        if missing := samples[name].isna().sum():
            note += f" {missing} of {len(samples)} values are undefined and left out."
        return Findings(Chart(**axis, **looks, note=note, columns=columns), table, samples, {name: measure})


class OneRecording(Study):
    """In place of an experiment, for an animal's recording."""

    def __init__(self) -> None:
        self.seeds, self.swept, self.example_note = range(1), [], ""
