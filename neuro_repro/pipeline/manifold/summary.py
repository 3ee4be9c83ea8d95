"""The report's words and tables: what was analysed, what was left out, and the scores."""

from typing import Any

import numpy as np
import pandas as pd

from neuro_repro.figures.chart import DECODER_NAMES, METHOD_NAMES
from neuro_repro.measures.manifold import Comparison
from neuro_repro.measures.statistics import Floats
from neuro_repro.pipeline.manifold.charts import PointCloud

MEASURE_NAMES = {"r": "Index, r", "r_centred": "Centred r", "mse": "Mean squared error"}


def heading(found: Comparison, seed: int) -> dict[str, Any]:
    samples, mind = found.samples, next(iter(found.models.values()))
    trials, held_out = samples.trial.max() + 1, len(np.unique(samples.trial[found.held_out]))
    size = (
        f"Analysed {len(samples.rows):,} samples of {samples.units.sum():,} units in {trials:,} trials, "
        f"with {held_out:,} of the trials held out."
    )
    description = (
        f"MIND learnt from {mind.n_transitions_:,} steps in {len(mind.pca_.variances)} principal components, "
        f"with {mind.n_trees} trees, at least {mind.leaf_size_:,} steps a leaf, {len(mind.landmarks_):,} "
        f"landmarks and seed {seed}. Its rough estimate of the intrinsic dimension is "
        f"{mind.intrinsic_dimension_:.1f}."
    )
    visits = np.bincount(samples.trial[np.diff(samples.trial, prepend=-1) != 0])
    counts = {
        "Units that never change, which are kept": (np.ptp(samples.activity, axis=0) == 0).sum(),
        "Trials of a single sample": (np.bincount(samples.trial) == 1).sum(),
        "Trials whose name returns after another trial, each taken as one": (visits > 1).sum(),
    }
    warnings = [f"{what}: {count:,}." for what, count in counts.items() if count]
    if undefined := list(found.decoding.loc[found.decoding["r"].isna(), "variable"].unique()):
        warnings.append(
            f"Where a variable or its prediction is constant, r is left empty: {', '.join(undefined)}."
        )
    return {"size": size, "description": description, "warnings": warnings}


def section(figure: str, found: Comparison, cloud: PointCloud) -> dict[str, Any]:
    """What goes with a figure in the report."""
    if figure == "embedding":
        points = {name: _rounded(values) for name, values in cloud.points.items()}
        colours = [(name, _rounded(values)) for name, values in cloud.colours.items()]
        return {"cloud": {"points": list(points.items()), "colours": colours}}
    if figure == "reconstruction":
        rows = _shown(found.reconstruction.set_index(["method", "dims"]).rename(columns=MEASURE_NAMES))
        return {"summary": rows, "caption": "Files: reconstruction.csv and reconstruction-controls.csv."}
    table = found.decoding.assign(decoder=found.decoding["decoder"].map(DECODER_NAMES))
    columns = {}
    for (variable, decoder), own in table.set_index(["method", "dims"]).groupby(
        ["variable", "decoder"], sort=False
    ):
        columns[f"{decoder}: {variable}"] = own["r"]
        if variable in found.samples.labels:
            columns[f"{decoder}: {variable}, accuracy"] = own["accuracy"]
    rows = _shown(pd.DataFrame(columns))
    caption = "Held-out r, and for labels the balanced accuracy." if found.samples.labels else "Held-out r."
    return {"summary": rows, "caption": f"{caption} Files: decoding.csv and decoding-controls.csv."}


def _shown(scores: pd.DataFrame) -> list[dict[str, str]]:
    return [
        {"Method": METHOD_NAMES[method], "Dimensions": str(dims)}
        | {name: _score(name, value) for name, value in row.items()}
        for (method, dims), row in scores.iterrows()
    ]


def _score(name: str, value: float) -> str:
    return "" if np.isnan(value) else format(value, "#.3g" if name == MEASURE_NAMES["mse"] else "z.3f")


def _rounded(values: Floats) -> list[Any]:
    """To a ten-thousandth of the range, which keeps the report small."""
    return values.round(4 - int(np.log10(np.ptp(values) or 1))).tolist()
