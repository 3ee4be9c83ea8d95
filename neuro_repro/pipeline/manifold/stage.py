"""Reads a recording, compares the manifolds, and writes the tables from which the report is drawn."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.measures.manifold import Comparison, compare_on
from neuro_repro.pipeline.manifold import charts, summary
from neuro_repro.pipeline.reading import prepared
from neuro_repro.pipeline.report import Report, check_room
from neuro_repro.recording.readers.load import Loaded, is_ours, load_recording
from neuro_repro.recording.readers.request import Request
from neuro_repro.recording.readers.variables import as_text
from neuro_repro.workers import report

COMPARED = ["mind", "pca"]
VIEWED_DIMENSIONS = 3


def manifold_stage(
    path: Path, request: Request, dims: list[int], settings: dict[str, Any], out: Path
) -> None:
    figures = ["embedding", "reconstruction", *(["decoding"] if request.variables else [])]
    tables = ["decoding", "reconstruction", "decoding-controls", "reconstruction-controls", "embedding"]
    check_room(out, "manifold", [f"{table}.csv" for table in tables], figures)
    try:
        loaded = load_recording(path, request)
        samples, read = prepared(loaded, request.smooth, is_sequence=not is_ours(path))
        report("\n".join(read))
        found = compare_on(samples, dims, **settings)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None

    page = Report()
    page.tables["embedding.csv"] = _embedding_table(found, loaded)
    for name, table in {"decoding": found.decoding, "reconstruction": found.reconstruction}.items():
        compared = table["method"].isin(COMPARED)
        page.tables |= {f"{name}.csv": table[compared], f"{name}-controls.csv": table[~compared]}
    cloud = charts.cloud(found, _viewed(dims))
    drawn = {"embedding": charts.embedding(cloud, samples), "reconstruction": charts.reconstruction(found)}
    if request.variables:
        drawn["decoding"] = charts.decoding(found)
    for name, (chart, table) in drawn.items():
        page.add_figure(name, chart, table, **summary.section(name, found, cloud))
    heading = summary.heading(found, settings["seed"])
    page.write(out, "manifold", name=f"The manifold of {path.name}", read=read, **heading)
    for line in [heading["size"], *heading["warnings"]]:
        report(line)


def _viewed(dims: Sequence[int]) -> int:
    """The fewest dimensions that fill the view, or else the most there are."""
    return min((count for count in dims if count >= VIEWED_DIMENSIONS), default=max(dims))


def _embedding_table(found: Comparison, loaded: Loaded) -> pd.DataFrame:
    rows = found.samples.rows
    trial = as_text(loaded.recording.trial[rows])
    columns = {"sample": rows, "trial": trial, "held_out": found.held_out.astype(int)}
    for (method, dims), points in found.embeddings.items():
        if method == "mind":
            columns |= {f"mind{dims}_{axis + 1}": points[:, axis] for axis in range(dims)}
    if loaded.times is not None:  # As text, since tables round to six digits.
        columns["seconds"] = loaded.times[rows].round(6).astype(str)
    return pd.DataFrame(columns)
