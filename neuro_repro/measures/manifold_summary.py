"""The manifold of one agent's activity: its scores, its measures, and points to draw."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.manifold import TSNE

from neuro_repro.measures.decoding import correlation, linear
from neuro_repro.measures.geometry import gradients, path_split
from neuro_repro.measures.manifold import Comparison
from neuro_repro.measures.statistics import Floats

POINTS_DRAWN, PATHS_DRAWN, AXES = 2000, 3, ["x", "y", "z"]


def score_measures(reconstruction: pd.DataFrame, decoding: pd.DataFrame) -> dict[str, float]:
    """From the tables of a `Comparison`. Each r is the Gaussian process's.

    index_ratio: MIND's reconstruction index in 3 dimensions over that in the most.
    error_drop: of its fall in squared error from the fewest dimensions to the most, the share reached at 3.
    NAME_r, full_NAME_r: a variable's r from 3 dimensions, and from all units.
    """
    rebuilt = reconstruction.query("method == 'mind'").set_index("dims")
    index, error = rebuilt["r"], rebuilt["mse"]
    decoded = decoding.query("decoder == 'gp'").set_index("variable")
    three, full = decoded.query("method == 'mind' and dims == 3")["r"], decoded.query("method == 'full'")["r"]
    fall = error.iloc[0] - error.iloc[-1] if len(error) > 1 else np.nan
    measures = {"index_ratio": index[3] / index.iloc[-1], "error_drop": (error.iloc[0] - error[3]) / fall}
    return measures | dict(three.add_suffix("_r")) | dict(full.add_prefix("full_").add_suffix("_r"))


def accumulation_measures(
    scores: Mapping[str, float], steps: pd.DataFrame, length: float
) -> dict[str, float]:
    """The second paper's contrasts. `steps` has x, y, z, trial, evidence and position, out of `length`.

    luminance_gap: the lower of evidence's and position's r, minus luminance's.
    full_luminance_gain: luminance's r from all units minus that from 3 dimensions.
    evidence_last: the least by which position and luminance are decoded better than evidence.
    off_perpendicular, gradient_rank, path_split: see `gradients` and `path_split`.
    """
    names = ["evidence", "position", "luminance"]
    three, full = (pd.Series({name: scores[f"{part}{name}_r"] for name in names}) for part in ("", "full_"))
    position, evidence = steps["position"].to_numpy(), steps["evidence"].to_numpy()
    angle, rank = gradients(steps[AXES[:2]].to_numpy(), position, evidence)
    # The last trial may be cut short, and then has no side yet.
    side = np.sign(steps.groupby("trial")["evidence"].transform("last")) * (
        steps["trial"] < steps["trial"].max()
    )
    return {
        "luminance_gap": three[names[:2]].min() - three["luminance"],
        "full_luminance_gain": full["luminance"] - three["luminance"],
        "evidence_last": min(r[names[1:]].min() - r["evidence"] for r in (three, full)),
        "off_perpendicular": abs(angle - 90),
        "gradient_rank": rank,
        "path_split": path_split(steps[AXES].to_numpy(), position / length, side.to_numpy()),
    }


def beside_tsne(found: Comparison, rows: Any, random: np.random.Generator) -> tuple[Floats, float]:
    """The t-SNE of some samples, and by how much MIND's 3 dimensions decode the variables better."""
    tsne = TSNE(3, max_iter=500, random_state=random.integers(2**31)).fit_transform(
        found.samples.activity[rows]
    )
    values = pd.DataFrame(found.samples.variables).iloc[rows].to_numpy()
    by_mind, by_tsne = (
        linear_r(at, values, found.held_out[rows]) for at in (found.embeddings["mind", 3][rows], tsne)
    )
    return tsne, by_mind - by_tsne


def linear_r(points: Floats, values: Floats, held_out: Any) -> float:
    """The mean over the variables of a linear decoder's held-out correlation."""
    predicted = linear(points[~held_out], values[~held_out], points[held_out])
    return float(np.mean([correlation(*pair) for pair in zip(values[held_out].T, predicted.T, strict=True)]))


def first_paths(steps: pd.DataFrame) -> pd.DataFrame:
    """The steps of the first whole trials with either choice."""
    whole = steps[(steps["choice"] != 0) & (steps["trial"] < steps["trial"].max())]
    return steps[
        steps["trial"].isin(whole.drop_duplicates("trial").groupby("choice")["trial"].head(PATHS_DRAWN))
    ]
