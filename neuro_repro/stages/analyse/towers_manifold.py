"""The manifold of one recording of a towers agent: its scores, its measures, and points to draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.manifold import TSNE

from neuro_repro.analysis.decoding import correlation, linear
from neuro_repro.analysis.geometry import gradients, path_split
from neuro_repro.analysis.manifold import METHODS, Comparison, compare_manifolds
from neuro_repro.analysis.statistics import CORRELATION, Floats
from neuro_repro.recording.format import Recording
from neuro_repro.spec.towers_analyses import Manifold
from neuro_repro.stages.analyse.towers import analysed_steps
from neuro_repro.streams import stream

VARIABLES = ("evidence", "position", "luminance")
POINTS_DRAWN, PATHS_DRAWN = 2000, 3
RANGES = {
    **{f"{full}{name}_r": CORRELATION for full in ("", "full_") for name in VARIABLES},
    **dict.fromkeys(("luminance_gap", "full_luminance_gain", "evidence_last", "tsne_gap"), (-2.0, 2.0)),
    **dict.fromkeys(("path_split", "intrinsic_dimension"), (0.0, np.inf)),
    "off_perpendicular": (0.0, 90.0),
    "gradient_rank": CORRELATION,
}


@dataclass(frozen=True)
class RunManifold:
    reconstruction: pd.DataFrame
    decoding: pd.DataFrame
    measures: dict[str, float]
    points: dict[str, pd.DataFrame]  # for each picture: x, y, z and the variables


def _compared(recording: Recording, analysis: Manifold, seed: int, methods: Sequence[str]) -> Comparison:
    variables = {name: recording.variables[name] for name in VARIABLES}
    settings: dict[str, Any] = {"seed": seed, "n_trees": analysis.trees, "n_landmarks": analysis.landmarks}
    return compare_manifolds(
        recording.activity[:, : analysis.first_units],
        recording.trial,
        variables,
        sorted(set(analysis.dims)),
        methods=methods,
        **settings,
    )


def run_manifold(paths: Sequence[Path], analysis: Manifold, seed: int, length: int) -> RunManifold:
    """`paths` are of the agent's recording and, with controls, its twin's."""
    recording, *twins = (analysed_steps(Recording.load(path), analysis) for path in paths)
    found = _compared(recording, analysis, seed, METHODS if analysis.controls else ("mind", "full"))
    controls = [_compared(twin, analysis, seed, ["mind"]) for twin in twins]
    steps = pd.DataFrame(found.samples.variables | {"trial": found.samples.trial})
    steps["choice"] = recording.variables["choice"][found.samples.rows]
    steps[["x", "y", "z"]] = found.embeddings["mind", max(analysis.dims)][:, :3]
    # The last trial may be cut short, and then has no side yet.
    steps["side"] = np.sign(steps.groupby("trial")["evidence"].transform("last")) * (
        steps["trial"] < steps["trial"].max()
    )

    random = stream(seed, "manifold/tsne")
    rows = random.permutation(len(steps))[: analysis.tsne_points]
    tsne = TSNE(3, max_iter=500, random_state=random.integers(2**31)).fit_transform(
        found.samples.activity[rows]
    )
    by_tsne, by_mind = (
        _linear_r(points, steps.iloc[rows], found.held_out[rows])
        for points in (tsne, found.embeddings["mind", 3][rows])
    )

    angle, rank = gradients(
        steps[["x", "y"]].to_numpy(), steps["position"].to_numpy(), steps["evidence"].to_numpy()
    )
    measures = _score_measures(found) | {
        "off_perpendicular": abs(angle - 90),
        "gradient_rank": rank,
        "path_split": path_split(
            steps[["x", "y", "z"]].to_numpy(), steps["position"].to_numpy() / length, steps["side"].to_numpy()
        ),
        "tsne_gap": by_mind - by_tsne,
        "intrinsic_dimension": found.models["mind", 3].intrinsic_dimension_,
    }
    whole = steps[(steps["choice"] != 0) & (steps["trial"] < steps["trial"].max())]
    first_trials = whole.drop_duplicates("trial").groupby("choice")["trial"].head(PATHS_DRAWN)
    points = {
        "embedding": steps.iloc[rows[:POINTS_DRAWN]],
        "tsne": steps.iloc[rows].assign(x=tsne[:, 0], y=tsne[:, 1], z=tsne[:, 2])[:POINTS_DRAWN],
        "paths": steps[steps["trial"].isin(first_trials)],
    }
    return RunManifold(
        pd.concat(
            [found.reconstruction, *(twin.reconstruction.assign(method="untrained") for twin in controls)]
        ),
        pd.concat([found.decoding, *(twin.decoding.assign(method="untrained") for twin in controls)]),
        measures,
        points,
    )


def _linear_r(points: Floats, steps: pd.DataFrame, held_out: Any) -> float:
    """The mean over the variables of the held-out correlation."""
    values = steps[list(VARIABLES)].to_numpy()
    predicted = linear(points[~held_out], values[~held_out], points[held_out])
    return float(np.mean([correlation(*pair) for pair in zip(values[held_out].T, predicted.T, strict=True)]))


def _score_measures(found: Comparison) -> dict[str, float]:
    rebuilt = found.reconstruction.query("method == 'mind'").set_index("dims")
    index, error = rebuilt["r"], rebuilt["mse"]
    decoded = found.decoding.query("decoder == 'gp'").set_index("variable")
    three, full = decoded.query("method == 'mind' and dims == 3")["r"], decoded.query("method == 'full'")["r"]
    return {
        "index_ratio": index[3] / index.iloc[-1],
        "error_drop": (error.iloc[0] - error[3]) / (error.iloc[0] - error.iloc[-1])
        if len(error) > 1
        else np.nan,
        **{f"{name}_r": three[name] for name in VARIABLES},
        "luminance_gap": three[["evidence", "position"]].min() - three["luminance"],
        **{f"full_{name}_r": full[name] for name in VARIABLES},
        "full_luminance_gain": full["luminance"] - three["luminance"],
        "evidence_last": min(r[["position", "luminance"]].min() - r["evidence"] for r in (three, full)),
    }
