"""Compares each condition with a baseline, seed by seed, and says the result in a sentence."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from neuro_repro.analysis.statistics import Sample, estimate, seeds_to_decide
from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.models import AnyAnalysis
from neuro_repro.stages.analyse.findings import Findings, words
from neuro_repro.stages.tables import short

MOST_SEEDS_NAMED = 10_000


def comparisons(analysis: AnyAnalysis, found: Findings, experiment: Experiment) -> pd.DataFrame:
    """At each phase's last checkpoint. With one condition, the values of the first swept key are compared."""
    swept, rows = experiment.spec.swept, []
    factor = "condition" if len(experiment.conditions) > 1 or not swept else swept[0]
    if found.samples.empty:
        return pd.DataFrame()
    last = found.samples.drop_duplicates(["condition", *swept, "phase", "seed"], keep="last")
    keys = [*(key for key in swept if key != factor), "phase"]
    baseline = (factor == "condition" and getattr(analysis, "baseline", None)) or last[factor].iloc[0]
    for key, group in last.groupby(keys, sort=False):
        for name in (name for name in analysis.measures if name in group):
            measure, wide = found.measure(name), group.pivot(index="seed", columns=factor)
            for level in (level for level in group[factor].unique() if level != baseline):
                pair = wide[name][[level, baseline]].to_numpy(float)
                result = estimate(Sample.contrast(pair, [1, -1], measure.range_in(group)))
                means = pd.DataFrame(pair).dropna().mean()
                row = {
                    factor: level,
                    **dict(zip(keys, key, strict=True)),
                    "measure": name,
                    "baseline": baseline,
                }
                row |= {"value": means[0], "baseline_value": means[1], "difference": result["mean"]}
                row |= {column: result[column] for column in ("low", "high", "seeds", "p")}
                is_decided = result["low"] > 0 or result["high"] < 0
                row["seeds_needed"] = np.nan if is_decided else seeds_to_decide(result, 0)
                if measure.observed:
                    never = (wide[measure.observed] == 0).sum()
                    row |= {"censored": never[level], "baseline_censored": never[baseline]}
                rows.append(row)
    return pd.DataFrame(rows)


def sentences(table: pd.DataFrame, found: Findings, label: str, experiment: Experiment) -> Iterator[str]:
    for row in table.to_dict("records"):
        factor = next(iter(row))
        name, baseline = (
            level if factor == "condition" else f"{words(factor)} {level}"
            for level in (row[factor], row["baseline"])
        )
        places = [row["phase"]] * (len(experiment.spec.phases) > 1)
        places += [f"{words(key)} {row[key]}" for key in experiment.spec.swept if key != factor]
        measure = found.measure(row["measure"]).words or f"{row['measure'].replace('_', ' ')} ({label})"
        text = f"In {', '.join(places)}, " * bool(places) + _finding(row, measure, name, baseline)
        yield text[0].upper() + text[1:] + _censoring(row)


def _finding(row: dict[str, Any], measure: str, name: str, baseline: str) -> str:
    if not row["seeds"]:
        return f"{measure} is undefined for {name} or {baseline} in every seed."
    value, other, difference, low, high = (
        short(row[key]) for key in ("value", "baseline_value", "difference", "low", "high")
    )
    if row["seeds"] < 2:
        return f"{measure} is {value} for {name} and {other} for {baseline}. One seed decides nothing."
    numbers = f"{value} against {other}, a difference of {difference} ({low} to {high})."
    if row["low"] > 0 or row["high"] < 0:
        side = "higher" if row["low"] > 0 else "lower"
        return f"{measure} is {side} for {name} than for {baseline}: {numbers}"
    needed = row["seeds_needed"]
    advice = f" About {needed:,.0f} seeds would decide it." if needed <= MOST_SEEDS_NAMED else ""
    return f"{measure} does not clearly differ between {name} and {baseline}: {numbers}{advice}"


def _censoring(row: dict[str, Any]) -> str:
    own, other = row.get("censored", 0), row.get("baseline_censored", 0)
    if not own + other > 0:
        return ""
    return f" {own:.0f} and {other:.0f} of their {row['seeds']} runs never got there, and count with the end."
