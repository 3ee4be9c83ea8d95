"""Compares two recordings, and writes the tables from which the report is drawn."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.figures.chart import Chart
from neuro_repro.measures.conditions import Responses, shared_conditions
from neuro_repro.measures.samples import Samples, complete_samples
from neuro_repro.measures.similarity import RESAMPLES, SHUFFLES, compare_responses, dissimilarities, gram
from neuro_repro.pipeline.compare.sides import Side
from neuro_repro.pipeline.outputs import locked
from neuro_repro.pipeline.plot import load_style, plot_stage
from neuro_repro.pipeline.report import Report
from neuro_repro.tables import shown
from neuro_repro.workers import Workers, report

FEW_TRIALS = 10
MEASURE_NAMES = {"rsa": "Representational similarity (Spearman)", "cka": "Linear CKA"}
INTERVALS = (
    f"95% intervals from {RESAMPLES} resamples of trials; for the shuffle, 95% of {SHUFFLES} orders of the "
    "conditions, against which p is taken."
)


@dataclass(frozen=True)
class Loaded:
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


def load_side(side: Side, seed: int, untrained: bool) -> Loaded:
    try:
        recording, notes = side.load(seed, untrained)
        samples = complete_samples(recording.activity, recording.trial, recording.variables)
        if not samples.trial.any():
            raise InputError("all samples lie in one trial, so there can be no interval. Give it several.")
    except InputError as error:
        raise InputError(f"{side.name}: {str(error).removeprefix(f'{side.name}: ')}") from None
    dropped = {"samples": len(recording.trial) - len(samples.rows), "units": (~samples.units).sum()}
    notes += [
        f"{count:,} {what} were dropped for missing values." for what, count in dropped.items() if count
    ]
    return Loaded(Path(side.name).name, samples, notes)


def compare_stage(sides: dict[str, Loaded], bins: int, seed: int, out: Path) -> None:
    conditions = shared_conditions(sides["first"].samples, sides["second"].samples, bins)
    responses, lines, warnings = {}, [], []
    for name, side in sides.items():
        samples, condition = side.samples, conditions.of(side.samples)
        responses[name] = Responses(samples.activity, samples.trial, condition, len(conditions.table))
        units, visited = responses[name].varies.sum(), len(np.unique(condition[condition >= 0]))
        if not units and name in ("first", "second"):
            raise InputError(f"{side.name}: no unit's activity varies, so there is nothing to compare.")
        lines.append(
            f"{name.capitalize()}: {side.name}, with {(condition >= 0).sum():,} of {len(condition):,} "
            f"samples in the conditions, {responses[name].trials:,} trials and {units:,} units that vary."
        )
        lines += side.notes
        if not responses[name].has_repeats:
            lines.append(f"The {name} repeats no condition, so it adds nothing to the intervals.")
        elif responses[name].trials < FEW_TRIALS:
            warnings.append(
                f"The {name} has only {responses[name].trials} trials, so the intervals are too narrow."
            )
        if visited < len(conditions.table):
            warnings.append(
                f"The {name} reaches only {visited} of the conditions, and is compared over those."
            )
    twins = {name.split()[1]: twin for name, twin in responses.items() if name.startswith("untrained")}
    if not twins:
        warnings.append("There is no untrained control. Give an agent's checkpoint, or --untrained.")
    table = compare_responses(responses["first"], responses["second"], twins, seed)

    size, page = (
        f"Compared over {len(conditions.table)} conditions of {' and '.join(conditions.table)}.",
        Report(),
    )
    page.tables |= {"similarity.csv": table, "conditions.csv": conditions.table}
    page.add_figure("similarity", *_measures(table), summary=shown(table), caption=INTERVALS)
    page.add_figure("dissimilarities", *_matrices(responses, list(conditions.table)))
    page.write(
        out,
        "compare",
        name="Two recordings compared",
        description=" ".join(lines),
        size=size,
        warnings=warnings,
    )
    report("\n".join([size, *warnings]))


def _measures(table: pd.DataFrame) -> tuple[Chart, pd.DataFrame]:
    drawn = table[~table["comparison"].str.contains("minus")].rename(columns={"value": "mean"})
    drawn = drawn.assign(panel=drawn["measure"].map(MEASURE_NAMES), series=drawn["comparison"])
    series = list(drawn["series"].unique())
    return Chart(
        kind="dots",
        title="Similarity",
        y_label="Similarity",
        note=INTERVALS,
        columns=2,
        series=series,
        y_mark=0,
    ), drawn


def _matrices(responses: dict[str, Responses], variables: list[str]) -> tuple[Chart, pd.DataFrame]:
    tables = []
    for name in ("first", "second"):
        matrix = dissimilarities(gram(responses[name].means())) / 2
        y, x = np.indices(matrix.shape).reshape(2, -1)
        tables.append(pd.DataFrame({"panel": name.capitalize(), "x": x, "y": y, "value": matrix.ravel()}))
    note = f"(1 - cosine) / 2 of centred responses. Conditions are ordered by {', then '.join(variables)}."
    labels = {"x_label": "Condition", "y_label": "Condition"}
    return Chart(
        kind="heatmaps", title="Dissimilarity of conditions", note=note, columns=2, **labels
    ), pd.concat(tables)
