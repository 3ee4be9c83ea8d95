"""Reads a recording, compares the manifolds, and writes the tables from which the report is drawn."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from neuro_repro.analysis.manifold import Comparison, compare_manifolds
from neuro_repro.errors import InputError
from neuro_repro.recording.format import Recording
from neuro_repro.recording.readers.load import load_recording
from neuro_repro.recording.readers.request import Request
from neuro_repro.stages.manifold import charts, summary
from neuro_repro.stages.outputs import check_free, write_files
from neuro_repro.stages.plot import plotted_files
from neuro_repro.stages.tables import chart_files, csv_text
from neuro_repro.workers import report

COMPARED = ["mind", "pca"]
VIEWED_DIMENSIONS = 3


def manifold_stage(
    path: Path, request: Request, dims: list[int], settings: dict[str, Any], out: Path
) -> None:
    figures = ["embedding", "reconstruction", *(["decoding"] if request.variables else [])]
    tables = ["decoding", "reconstruction", "decoding-controls", "reconstruction-controls", "embedding"]
    names = [f"{table}.csv" for table in tables] + ["tables/report.json"]
    names += [f"tables/charts/{figure}.{suffix}" for figure in figures for suffix in ("csv", "json")]
    check_free(out, "manifold", names)
    check_free(out, "plot", plotted_files(figures))
    try:
        loaded = load_recording(path, request)
        recording = loaded.recording
        for line in ["Read {:,} samples of {:,} units.".format(*recording.activity.shape), *loaded.notes]:
            report(line)
        found = compare_manifolds(
            recording.activity, recording.trial, recording.variables, dims, gaps=loaded.gaps, **settings
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None

    files = {"embedding.csv": csv_text(_embedding_table(found, recording))}
    for name, table in {"decoding": found.decoding, "reconstruction": found.reconstruction}.items():
        compared = table["method"].isin(COMPARED)
        files |= {
            f"{name}.csv": csv_text(table[compared]),
            f"{name}-controls.csv": csv_text(table[~compared]),
        }
    cloud = charts.cloud(found, _viewed(dims))
    drawn = {"embedding": charts.embedding(cloud), "reconstruction": charts.reconstruction(found)}
    if request.variables:
        drawn["decoding"] = charts.decoding(found)
    sections = []
    for name, (chart, table) in drawn.items():
        files |= chart_files(name, chart, table)
        sections.append(
            {"title": chart.title, "figures": [name], "comparisons": []} | summary.section(name, found, cloud)
        )
    heading = summary.heading(found, recording, settings["seed"])
    heading["description"] = " ".join([heading["description"], *loaded.notes])
    contents = {"name": f"The manifold of {path.name}", **heading, "claims": [], "sections": sections}
    files["tables/report.json"] = json.dumps(contents)

    write_files(out, "manifold", files)
    for line in [heading["size"], *heading["warnings"]]:
        report(line)


def _viewed(dims: Sequence[int]) -> int:
    """The fewest dimensions that fill the view, or else the most there are."""
    return min((count for count in dims if count >= VIEWED_DIMENSIONS), default=max(dims))


def _embedding_table(found: Comparison, recording: Recording) -> pd.DataFrame:
    rows = found.samples.rows
    trial = pd.Series(recording.trial[rows]).convert_dtypes().astype(str)
    columns = {"sample": rows, "trial": trial, "held_out": found.held_out.astype(int)}
    for (method, dims), points in found.embeddings.items():
        if method == "mind":
            columns |= {f"mind{dims}_{axis + 1}": points[:, axis] for axis in range(dims)}
    return pd.DataFrame(columns)
