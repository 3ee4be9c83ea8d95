"""Compares two recordings, and writes the tables from which the report is drawn."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.figures.chart import Chart
from neuro_repro.measures.conditions import Responses, shared_conditions
from neuro_repro.measures.matching import matched
from neuro_repro.measures.samples import Samples
from neuro_repro.measures.similarity import (
    PARTIAL,
    RESAMPLES,
    SHUFFLES,
    Task,
    compare_responses,
    dissimilarities,
    gram,
)
from neuro_repro.pipeline.compare.sides import Side
from neuro_repro.pipeline.outputs import locked
from neuro_repro.pipeline.plot import load_style, plot_stage
from neuro_repro.pipeline.reading import prepared
from neuro_repro.pipeline.report import Report
from neuro_repro.tables import shown
from neuro_repro.workers import Workers, report

FEW_TRIALS = 10
MEASURE_NAMES = {"rsa": "Representational similarity (Spearman)", "cka": "Linear CKA"}
MEANINGS = (
    "Task variables: what a population of just the variables reaches in the first side's place. Partialled "
    "out: the likeness of the two sides that neither a linear code of the variables nor distance along them "
    "explains. Noise ceiling: the most that the second side's noise allows."
)
INTERVALS = (
    f"95% intervals from {RESAMPLES} resamples of trials; for the shuffle, 95% of {SHUFFLES} orders of the "
    "conditions, against which p is taken."
)


@dataclass(frozen=True)
class Prepared:
    name: str  # without its folders, since a report gets passed on
    samples: Samples
    notes: list[str]


def compare(
    chosen: dict[str, tuple[Side, bool]], bins: int, seed: int, out: Path, pool: Workers, style: Path | None
) -> None:
    if not 2 <= bins <= 400:
        raise InputError(f"--bins {bins}: give 2 to 400.")
    look = load_style(style, pool)
    with locked(out):
        # Each side plays other trials, since two agents would share noise on the same ones.
        jobs = [(side, 2 * seed + ("second" in name), twin) for name, (side, twin) in chosen.items()]
        loaded = dict(zip(chosen, pool.map(load_side, jobs), strict=True))
        pool.call(compare_stage, loaded, bins, seed, out)
        plot_stage(out, pool, look)


def load_side(side: Side, seed: int, untrained: bool) -> Prepared:
    try:
        # Its rows may be one a trial, in any order.
        samples, notes = prepared(side.load(seed, untrained), side.request.smooth, is_sequence=False)
        if not samples.trial.any():
            raise InputError("all samples lie in one trial, so there can be no interval. Give it several.")
    except InputError as error:
        raise InputError(f"{side.name}: {str(error).removeprefix(f'{side.name}: ')}") from None
    return Prepared(Path(side.name).name, samples, notes)


def compare_stage(sides: dict[str, Prepared], bins: int, seed: int, out: Path) -> None:
    names = sorted(sides, key=lambda name: name.startswith("untrained"))
    every = dict(zip(names, matched([sides[name].samples for name in names]), strict=True))
    conditions = shared_conditions(every["first"], every["second"], bins)
    responses, lines, warnings, count = {}, [], [], len(conditions.table)
    for name, side in sides.items():
        samples, condition = every[name], conditions.of(every[name])
        responses[name] = Responses(samples.activity, samples.trial, condition, count)
        varies, visited = responses[name].varies, len(np.unique(condition[condition >= 0]))
        if not varies.any() and name in ("first", "second"):
            raise InputError(f"{side.name}: no unit's activity varies, so there is nothing to compare.")
        if name == "first":
            codes = (samples.code(variable) for variable in samples.variables)
            task = Task([Responses(code, samples.trial, condition, count).means() for code in codes])
        outside = conditions.outside(samples)
        seldom = ~outside & (condition < 0)
        left_out = {
            "Units left out for never changing": (~varies).sum(),
            "Samples left out for lying beyond the range that both sides cover": outside.sum(),
            "Samples left out for a condition that either side has too seldom": seldom.sum(),
        }
        notes = [*side.notes, *(f"{what}: {number:,}." for what, number in left_out.items() if number)]
        lines.append(" ".join([f"{name.capitalize()}: {side.name}.", *notes]))
        if not responses[name].has_repeats:
            lines.append(f"The {name} repeats no condition, so it adds nothing to the intervals.")
        elif responses[name].trials < FEW_TRIALS:
            warnings.append(
                f"The {name} has only {responses[name].trials} trials, so the intervals are too narrow."
            )
        if visited < count:
            warnings.append(
                f"The {name} reaches only {visited} of the conditions, and is compared over those."
            )
    twins = {name.split()[1]: twin for name, twin in responses.items() if name.startswith("untrained")}
    if not twins:
        warnings.append("There is no untrained control. Give an agent's checkpoint, or --untrained.")
    table = compare_responses(responses["first"], responses["second"], twins, task, seed)

    size = f"Compared over {count} conditions of {' and '.join(conditions.table)}."
    page = Report()
    page.tables |= {"similarity.csv": table, "conditions.csv": conditions.table}
    page.add_figure("similarity", *_measures(table), summary=shown(table), caption=INTERVALS)
    page.add_figure("dissimilarities", *_matrices(responses, list(conditions.table)))
    heading = {"name": "Two recordings compared", "description": MEANINGS, "size": size}
    page.write(out, "compare", read=lines, warnings=warnings, **heading)
    report("\n".join([*lines, size, *warnings]))


def _measures(table: pd.DataFrame) -> tuple[Chart, pd.DataFrame]:
    drawn = table[~table["comparison"].str.contains("minus")].dropna(subset="value")
    drawn = drawn.rename(columns={"value": "mean"})
    drawn = drawn.assign(
        panel=drawn["measure"].map(MEASURE_NAMES),
        series=drawn["comparison"].replace(PARTIAL, "partialled out"),
    )
    series = list(drawn["series"].unique())
    looks: dict[str, Any] = {"title": "Similarity", "y_label": "Similarity", "note": INTERVALS, "y_mark": 0}
    return Chart(kind="dots", columns=2, series=series, **looks), drawn


def _matrices(responses: dict[str, Responses], variables: list[str]) -> tuple[Chart, pd.DataFrame]:
    tables = []
    for name in ("first", "second"):
        matrix = dissimilarities(gram(responses[name].means())) / 2
        y, x = np.indices(matrix.shape).reshape(2, -1)
        tables.append(pd.DataFrame({"panel": name.capitalize(), "x": x, "y": y, "value": matrix.ravel()}))
    note = f"(1 - cosine) / 2 of centred responses. Conditions are ordered by {', then '.join(variables)}."
    labels = {"x_label": "Condition", "y_label": "Condition"}
    chart = Chart(kind="heatmaps", title="Dissimilarity of conditions", note=note, columns=2, **labels)
    return chart, pd.concat(tables)
