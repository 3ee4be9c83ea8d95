"""Compares each condition with a baseline, seed by seed, and says the result in a sentence."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from neuro_repro.analyses.common.study import Findings, words
from neuro_repro.measures.statistics import Sample, estimate, seeds_to_decide
from neuro_repro.spec.analysis import Analysis
from neuro_repro.spec.experiment import Experiment
from neuro_repro.tables import short


def comparisons(
    analysis: Analysis, found: Findings, experiment: Experiment
) -> Iterator[tuple[dict[str, Any], str]]:
    """Rows of a table, each with its sentence, at each phase's last checkpoint.

    With one condition, the values of the first swept key are compared.
    """
    if found.samples.empty:
        return
    swept = experiment.spec.swept
    factor = "condition" if len(experiment.conditions) > 1 or not swept else swept[0]
    last = found.samples.drop_duplicates(["condition", *swept, "phase", "seed"], keep="last")
    keys = [*(key for key in swept if key != factor), "phase"]
    baseline = (factor == "condition" and analysis.baseline_condition) or last[factor].iloc[0]
    measures = analysis.measures_in(analysis.phases_of(experiment.variants[0].phases)[-1])
    for key, group in last.groupby(keys, sort=False):
        place = dict(zip(keys, key, strict=True))
        opening = [place["phase"]] * (len(experiment.spec.phases) > 1)
        opening += [_named(other, place[other]) for other in keys[:-1]]
        for level in (level for level in group[factor].unique() if level != baseline):
            pair = found.among(group[group[factor].isin([level, baseline])])
            for name in (name for name in measures if name in group):
                if pair.measure(name).observed and group[name].isna().all():
                    continue  # Nothing is reached in a phase without learning.
                row = {factor: level, **place, "measure": name, "baseline": baseline}
                row |= _difference(pair, name, factor, [level, baseline])
                measure = pair.measure(name).words or f"{name.replace('_', ' ')} ({analysis.label})"
                text = f"In {', '.join(opening)}, " * bool(opening)
                text += _finding(row, measure, _named(factor, level), _named(factor, baseline))
                yield row, text[0].upper() + text[1:] + _censoring(row)


def _named(key: str, level: str) -> str:
    return level if key == "condition" else f"{words(key)} {level}"


def _difference(pair: Findings, name: str, factor: str, levels: list[str]) -> dict[str, Any]:
    measure = pair.measure(name)

    def by_level(column: str) -> pd.DataFrame:
        return pair.samples.pivot(index="seed", columns=factor, values=column)[levels]

    values = by_level(name)
    sample = Sample.contrast(values.to_numpy(float), [1, -1], measure.range_in(pair.samples))
    found, (value, baseline_value) = estimate(sample), values.dropna().mean()
    is_decided = found["low"] > 0 or found["high"] < 0
    row = {"value": value, "baseline_value": baseline_value, "difference": found.pop("mean"), **found}
    row["seeds_needed"] = np.nan if is_decided else seeds_to_decide(sample, None, 0)
    if measure.observed:
        row["censored"], row["baseline_censored"] = (by_level(measure.observed) == 0).sum()
    return row


def _finding(row: dict[str, Any], measure: str, name: str, baseline: str) -> str:
    if not row["seeds"]:
        return f"{measure} is undefined for {name} or {baseline} in every seed."
    if row.get("censored") == row.get("baseline_censored") == row["seeds"]:
        return f"{measure} is unknown for {name} and {baseline}."
    value, other, difference, low, high = (
        short(row[key]) for key in ("value", "baseline_value", "difference", "low", "high")
    )
    if row["seeds"] < 2:
        return f"{measure} is {value} for {name} and {other} for {baseline}. One seed decides nothing."
    numbers = f"{value} against {other}, a difference of {difference}"
    numbers += f" ({low} to {high})." if low and high else "."
    if row["low"] > 0 or row["high"] < 0:
        side = "higher" if row["low"] > 0 else "lower"
        return f"{measure} is {side} for {name} than for {baseline}: {numbers}"
    needed = row["seeds_needed"]
    advice = f" About {needed:,.0f} seeds would decide it." if needed > 0 else ""
    return f"{measure} does not clearly differ between {name} and {baseline}: {numbers}{advice}"


def _censoring(row: dict[str, Any]) -> str:
    own, other = row.get("censored", 0), row.get("baseline_censored", 0)
    if not own + other > 0:
        return ""
    return f" {own:.0f} and {other:.0f} of their {row['seeds']} runs had not got there by the end."
