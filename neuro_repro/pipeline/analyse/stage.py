"""Runs a spec's analyses and writes the folder `tables`."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from neuro_repro.analyses.common.study import Findings, Study
from neuro_repro.measures.statistics import mean_interval
from neuro_repro.pipeline.analyse.claims import decide_claims
from neuro_repro.pipeline.analyse.comparisons import comparisons
from neuro_repro.pipeline.analyse.task import task_picture
from neuro_repro.pipeline.notices import design_warnings
from neuro_repro.pipeline.report import Report
from neuro_repro.spec.analysis import Analysis
from neuro_repro.spec.differences import differences
from neuro_repro.spec.experiment import Experiment, slug
from neuro_repro.spec.references import TASK_FIGURE
from neuro_repro.tables import read_rows, short, shown

SMOKE_WARNING = "Smoke scale: this tests the pipeline and says nothing about the science."


def analyse_stage(experiment: Experiment, out: Path) -> None:
    study, report = Study(experiment, out), Report()
    findings = {TASK_FIGURE: task_picture(experiment)}
    findings |= {analysis.label: _analysed(analysis, study) for analysis in experiment.analyses}
    compared = {a.label: list(comparisons(a, findings[a.label], experiment)) for a in experiment.analyses}
    warnings = [SMOKE_WARNING] if experiment.scale == "smoke" else []
    claims, report.tables["tables/tests.csv"] = decide_claims(experiment, findings)
    report.tables["tables/claims.csv"] = claims
    for name, found in findings.items():
        differing = pd.DataFrame(row for row, _ in compared.get(name, ()))
        tables = {"seeds": found.samples, "comparisons": differing}
        report.tables |= {
            f"tables/{part}/{slug(name)}.csv": table for part, table in tables.items() if len(table)
        }
        chart = found.chart.model_copy(update={"warning": " ".join(warnings)})
        section = {"summary": _summary(found), "comparisons": shown(differing)}
        report.add_figure(slug(name), chart, found.table, **section)
    warnings += design_warnings(experiment)
    for run in read_rows(out / "diverged.csv"):
        warnings.append(f"Diverged, and still counted: {', '.join(f'{k} {v}' for k, v in run.items())}.")
    ordered = sorted(experiment.analyses, key=lambda analysis: not analysis.answers_first)
    report.write(
        out,
        "analyse",
        name=experiment.spec.name,
        description=experiment.spec.description,
        size=f"{experiment.size}, at {experiment.scale} scale.",
        warnings=warnings,
        # Analyses that share a measure say it once.
        answers=list(dict.fromkeys(text for analysis in ordered for _, text in compared[analysis.label])),
        differences=differences(experiment),
        questions=experiment.questions,
        claims=shown(claims),
    )


def _analysed(analysis: Analysis, study: Study) -> Findings:
    found = analysis.findings(study)
    chart = found.chart.model_copy(update={"title": analysis.title or found.chart.title})
    # A colour belongs to a condition, whichever others are drawn beside it.
    if "series" in found.table:
        names, conditions = list(found.table["series"].unique()), study.experiment.conditions
        chart.series = list(dict.fromkeys([*conditions, *names])) if set(names) & set(conditions) else names
    table = found.table[found.table["condition"].isin(analysis.shown)] if analysis.shown else found.table
    return replace(found, chart=chart, table=table)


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
            interval = mean_interval(group[measure], found.measure(measure).range_in(group))
            mean, low, high, seeds = map(short, interval.values())
            counted = f", {seeds} seeds" if int(seeds) < len(group) else ""
            text = f"{mean} ({low} to {high})" if low and high else mean or "undefined"
            rows[-1][measure.replace("_", " ")] = text + counted
    return rows
