"""Runs a spec's analyses and writes the folder `tables`."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from neuro_repro.analysis.statistics import mean_interval
from neuro_repro.spec.differences import differences
from neuro_repro.spec.experiment import Experiment, slug
from neuro_repro.spec.models import AnyAnalysis
from neuro_repro.spec.references import TASK_FIGURE
from neuro_repro.stages.analyse.claims import decide_claims
from neuro_repro.stages.analyse.comparisons import comparisons
from neuro_repro.stages.analyse.findings import COMPUTED, Findings
from neuro_repro.stages.analyse.task import task_picture
from neuro_repro.stages.notices import design_warnings
from neuro_repro.stages.outputs import read_rows, write_files
from neuro_repro.stages.tables import chart_files, csv_text, short, shown

# The module of each kind's function, which has the kind's name. Only those that a spec needs are loaded.
MODULES = {
    "scores": ("learning_curve", "final_score", "transfer"),
    "network": ("network",),
    "task": ("floor_plan",),
    "layers": ("silent_units", "similarity", "latent_map"),
    "hippocampus": ("place_fields", "field_shift", "reward_peaks", "splitting"),
    "cortex": ("preference_swap", "selectivity"),
    "towers": ("behaviour", "tuning"),
    "manifolds": ("manifold",),
    "any_layer": ("lesion", "own"),
}
PANELS_ON_A_PAGE = 36
SMOKE_WARNING = "Smoke scale: this tests the pipeline and says nothing about the science."


def analyse_stage(experiment: Experiment, out: Path) -> None:
    findings = {TASK_FIGURE: task_picture(experiment)}
    try:
        findings |= {analysis.label: _analysed(analysis, experiment, out) for analysis in experiment.analyses}
    finally:
        COMPUTED.clear()
    warnings = [SMOKE_WARNING] if experiment.scale == "smoke" else []
    claims, tests = decide_claims(experiment, findings)
    compared = {a.label: list(comparisons(a, findings[a.label], experiment)) for a in experiment.analyses}

    files, sections = {"tables/claims.csv": csv_text(claims), "tables/tests.csv": csv_text(tests)}, []
    for name, found in findings.items():
        chart = found.chart.model_copy(update={"warning": " ".join(warnings)})
        pages = dict(_pages(slug(name), found.table))
        for page, table in pages.items():
            files |= chart_files(page, chart, table)
        if len(found.samples):
            files[f"tables/seeds/{slug(name)}.csv"] = csv_text(found.samples)
        if len(differing := pd.DataFrame(row for row, _ in compared.get(name, ()))):
            files[f"tables/comparisons/{slug(name)}.csv"] = csv_text(differing)
        tables = {"summary": _summary(found), "comparisons": shown(differing)}
        sections.append({"title": chart.title, "figures": list(pages), **tables})

    spec = experiment.spec
    warnings += design_warnings(experiment)
    warnings += [
        f"Diverged, and still counted: {', '.join(f'{k} {v}' for k, v in run.items())}."
        for run in read_rows(out / "diverged.csv")
    ]
    size = f"{experiment.size}, at {experiment.scale} scale."
    report: dict[str, object] = {
        "name": spec.name,
        "description": spec.description,
        "size": size,
        "warnings": warnings,
    }
    report |= {"answers": _answers(compared, experiment), "differences": differences(experiment)}
    files["tables/report.json"] = json.dumps(
        report | {"questions": experiment.questions, "claims": shown(claims), "sections": sections}, indent=1
    )

    write_files(out, "analyse", files)


def _answers(compared: dict[str, list[tuple[dict[str, Any], str]]], experiment: Experiment) -> list[str]:
    """Transfer's come first. Analyses that share a measure say it once."""
    ordered = sorted(experiment.analyses, key=lambda analysis: analysis.kind != "transfer")
    return list(dict.fromkeys(text for analysis in ordered for _, text in compared[analysis.label]))


def _analysed(analysis: AnyAnalysis, experiment: Experiment, out: Path) -> Findings:
    (module,) = (module for module, kinds in MODULES.items() if analysis.kind in kinds)
    found = resolve_name(f"{__package__}.{module}:{analysis.kind}")(analysis, experiment, out)
    chart = found.chart.model_copy(update={"title": analysis.title or found.chart.title})
    # A colour belongs to a condition, whichever others are drawn beside it.
    if "series" in found.table:
        names = list(found.table["series"].unique())
        conditions = experiment.conditions if set(names) & set(experiment.conditions) else []
        chart.series = list(dict.fromkeys([*conditions, *names]))
    table = found.table[found.table["condition"].isin(analysis.shown)] if analysis.shown else found.table
    return replace(found, chart=chart, table=table)


def _pages(name: str, table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    numbers = table.groupby("panel", sort=False).ngroup().to_numpy() // PANELS_ON_A_PAGE
    for number, page in table.groupby(numbers):
        yield (f"{name}+{number}" if number else name), page


def _summary(found: Findings) -> list[dict[str, str]]:
    """Each measure at each phase's last checkpoint."""
    samples = found.samples
    if samples.empty:
        return []
    columns = list(samples.columns)
    keys, measures = columns[: columns.index("seed")], columns[columns.index("checkpoint") + 1 :]
    rows = []
    for key, group in samples.drop_duplicates([*keys, "seed"], keep="last").groupby(keys, sort=False):
        rows.append(dict(zip(keys, key, strict=True)))
        for measure in measures:
            mean, low, high, seeds = map(
                short, mean_interval(group[measure], found.measure(measure).range_in(group)).values()
            )
            counted = f", {seeds} seeds" if int(seeds) < len(group) else ""
            rows[-1][measure.replace("_", " ")] = (
                f"{mean} ({low} to {high})" if low and high else mean or "undefined"
            ) + counted
    return rows
