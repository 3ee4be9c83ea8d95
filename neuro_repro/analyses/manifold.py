"""MIND manifolds of an agent's activity, over seeds. MIND loads slowly, so methods import it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from neuro_repro.analyses.common.recorded import PlayAnalysis, Run, Take
from neuro_repro.analyses.common.study import Findings, Measure, Study, panel_names, ranged
from neuro_repro.figures.chart import DECODER_NAMES, METHOD_NAMES, Chart
from neuro_repro.measures.statistics import CORRELATION
from neuro_repro.recording.format import Recording
from neuro_repro.spec.base import Count, Mistake
from neuro_repro.spec.phase import Phase
from neuro_repro.streams import stream
from neuro_repro.workers import report, workers

SERIES = METHOD_NAMES | {"untrained": "MIND, untrained twin"}
SCORES = {
    "r": "Reconstruction index (r)",
    "r_centred": "The same, unit means removed",
    "mse": "Mean squared error",
}
ACCUMULATION = {"evidence", "position", "luminance"}  # With these, the second paper's contrasts are measured.
CONTRASTS = ["full_luminance_gain", "evidence_last", "off_perpendicular", "gradient_rank", "path_split"]
COLOUR = "colour: "  # before a variable's name, which may be that of an axis
RANGES = {
    **dict.fromkeys(("luminance_gap", "full_luminance_gain", "evidence_last", "tsne_gap"), (-2.0, 2.0)),
    **dict.fromkeys(("path_split", "intrinsic_dimension"), (0.0, np.inf)),
    "off_perpendicular": (0.0, 90.0),
    "gradient_rank": CORRELATION,
}


@dataclass(frozen=True)
class Fitted:
    reconstruction: pd.DataFrame
    decoding: pd.DataFrame
    measures: dict[str, float]
    points: dict[str, pd.DataFrame]  # for each `show`: x, y, z and the variables


Runs = list[tuple[Run, Fitted]]


class Manifold(PlayAnalysis):
    """MIND, fitted to three quarters of the trials, beside PCA, shuffled time and the untrained twin."""

    dims: Annotated[tuple[Annotated[Count, Field(le=20)], ...], Field(min_length=1)] = (1, 2, 3, 5, 7)
    """The numbers of dimensions. Pictures show the first three of the largest."""
    first_units: Count | None = None
    """Analyse only this many of the layer's units. In the GRU, those with a `memory_span` come first."""
    trees: Annotated[Count, Field(le=1000)] = 100
    """Trees in MIND's forest."""
    landmarks: Annotated[Count, Field(ge=21, le=5000)] = 1000
    """The most states that MIND embeds."""
    tsne_points: Annotated[Count, Field(ge=100, le=20_000)] = 3000
    """The random steps that t-SNE is given. It is slow, so with `variables` it is fitted only if shown."""
    controls: bool = True
    """`false` leaves out PCA, shuffled time and the twin, which are slow. No measure uses them."""
    show: Literal["embedding", "paths", "reconstruction", "decoding", "tsne"] = "embedding"
    """What to draw. Analyses that differ only in this are computed once."""

    @model_validator(mode="after")
    def _has_three_dimensions(self) -> Self:
        if 3 not in self.dims:
            raise Mistake("the measures are taken in three dimensions; add 3", "dims")
        return self

    def needed(self, phase: Phase) -> Sequence[str]:
        return [*super().needed(phase), *["choice"] * (self.show == "paths")]

    def check(self, phase: Phase) -> None:
        super().check(phase)
        _, layer = phase.layers[self.layer_of(phase)]
        units = min(layer.outputs * np.prod(layer.positions), self.first_units or np.inf)
        if max(self.dims) > units:
            raise Mistake(f"the layer has only {units} units; ask for no more dimensions than that", "dims")

    def measures_in(self, phase: Phase) -> Sequence[str]:
        names = self.variables_in(phase)
        has_contrasts = set(names) >= ACCUMULATION and phase.env.track_length > 0
        of_three = [f"{name}_r" for name in names] + ["luminance_gap"] * has_contrasts
        of_all = [f"full_{name}_r" for name in names] + CONTRASTS * has_contrasts
        return ["index_ratio", "error_drop", *of_three, *of_all, *["tsne_gap"] * self._fits_tsne]

    @property
    def _fits_tsne(self) -> bool:
        return self.show == "tsne" or not self.variables

    def takes(self, phase: Phase) -> list[Take]:
        return super().takes(phase) + self.controls * [Take(self.layer_of(phase), self.steps, "untrained")]

    def fit(self, phase: Phase, seed: int, paths: Sequence[Path]) -> Fitted:
        """`paths` are of the agent's recording and, with controls, its twin's."""
        from neuro_repro.measures import manifold_summary as summary
        from neuro_repro.measures.manifold import METHODS, Comparison, compare_manifolds

        def compared(recording: Recording, methods: Sequence[str]) -> Comparison:
            variables = {name: recording.variables[name] for name in self.variables_in(phase)}
            activity, dims = recording.activity[:, : self.first_units], sorted(set(self.dims))
            forest: dict[str, Any] = {"seed": seed, "n_trees": self.trees, "n_landmarks": self.landmarks}
            return compare_manifolds(activity, recording.trial, variables, dims, methods=methods, **forest)

        recording, *twins = map(self.analysed_steps, paths)
        found = compared(recording, METHODS if self.controls else ("mind", "full"))
        steps = pd.DataFrame(found.samples.variables).add_prefix(COLOUR).assign(trial=found.samples.trial)
        steps[summary.AXES] = found.embeddings["mind", max(self.dims)][:, :3]
        measures = summary.score_measures(found.reconstruction, found.decoding)
        random = stream(seed, "manifold/tsne")
        rows = random.permutation(len(steps))[: self.tsne_points]
        points = {"embedding": steps.iloc[rows[: summary.POINTS_DRAWN]]}
        if self._fits_tsne:
            tsne, measures["tsne_gap"] = summary.beside_tsne(found, rows, random)
            points["tsne"] = points["embedding"].copy()
            points["tsne"][summary.AXES] = tsne[: summary.POINTS_DRAWN]
        if "path_split" in (names := self.measures_in(phase)):
            named = steps.assign(**{name: steps[COLOUR + name] for name in ACCUMULATION})
            measures |= summary.accumulation_measures(measures, named, phase.env.track_length)
        if "choice" in recording.variables:
            choice = recording.variables["choice"][found.samples.rows]
            points["paths"] = summary.first_paths(steps.assign(choice=choice))
        reconstruction, decoding = [found.reconstruction], [found.decoding]
        for control in (compared(twin, ["mind"]) for twin in twins):
            reconstruction.append(control.reconstruction.assign(method="untrained"))
            decoding.append(control.decoding.assign(method="untrained"))
        measures = {name: measures[name] for name in names}
        measures["intrinsic_dimension"] = found.models["mind", 3].intrinsic_dimension_
        report("fitted")
        return Fitted(pd.concat(reconstruction), pd.concat(decoding), measures, points)

    def findings(self, study: Study) -> Findings:
        show = "tsne" if self._fits_tsne else "embedding"
        shared = self.model_copy(update={"name": None, "title": None, "shown": (), "show": show})
        jobs = [
            (run, (shared, phase, run["seed"], tuple(paths))) for run, phase, _, paths in self.sources(study)
        ]
        if missing := [job for _, job in jobs if job not in study.computed]:
            done = count(1)
            with workers() as pool:
                fits = pool.map(
                    Manifold.fit,
                    missing,
                    lambda _: report(f"Fitted manifold {next(done)} of {len(missing)}."),
                )
            study.computed.update(zip(missing, fits, strict=True))
        runs = [(run, study.computed[job]) for run, job in jobs]
        by_dimensions = {"reconstruction": self._reconstruction, "decoding": self._decoding}
        draw = by_dimensions.get(self.show, self._points)
        samples = pd.DataFrame(run | found.measures for run, found in runs)
        correlations = {name: CORRELATION for name in samples if name.endswith("_r")}
        return Findings(*draw(study, runs), samples, ranged(**RANGES, **correlations))

    def _points(self, study: Study, runs: Runs) -> tuple[Chart, pd.DataFrame]:
        from neuro_repro.measures.manifold_summary import PATHS_DRAWN

        phase = self.phases_of(study.experiment.variants[0].phases)[0]
        steps = pd.concat([found.points[self.show].assign(**run) for run, found in runs], ignore_index=True)
        method, note = "MIND", f"The first 3 of {max(self.dims)} dimensions."
        if self.show == "paths":
            series = steps["choice"].map({-1: "left", 1: "right"}) + " choice"
            table = steps.assign(panel=study.run_labels(steps, "checkpoint", "seed"), series=series)
            note += f" Each agent's first {PATHS_DRAWN} trials with either choice, from S to E."
        else:
            names, units = self.variables_in(phase), phase.env.variable_units
            table = steps.melt([key for key in steps if not key.startswith(COLOUR)])
            table = table.sort_values("seed", kind="stable")
            captions = {COLOUR + n: f"{n} ({units[n]})" if n in units else n for n in names}
            colours = table["variable"].map(captions)
            table["panel"] = panel_names(study.run_labels(table, "checkpoint", "seed"), colours)
            if self.show == "tsne":
                method, note = "t-SNE", f"Fitted to {self.tsne_points:,} random steps."
            note += f" {len(steps) // len(runs):,} are drawn of {self.steps_note}."
        kind: Any = "paths" if self.show == "paths" else "clouds"
        title = f"{method} of the {self.layer_name(study)}"
        chart = Chart(kind=kind, title=title, x_label=method, note=note, columns=3)
        drawn = ["series", "trial"] if self.show == "paths" else ["value"]
        return chart, table[["condition", "panel", "x", "y", "z", *drawn]].round(4)

    def _reconstruction(self, study: Study, runs: Runs) -> tuple[Chart, pd.DataFrame]:
        wide = pd.concat([found.reconstruction.assign(**run) for run, found in runs]).rename(columns=SCORES)
        scores = wide.melt([key for key in wide if key not in SCORES.values()], var_name="measure")
        # The twin's activity has another scale, so its errors cannot be compared.
        scores = scores[(scores["method"] != "untrained") | (scores["measure"] != SCORES["mse"])]
        title = f"Reconstructing the {self.layer_name(study)}"
        return _by_dimensions(study, scores, title=title, y_label="In held-out trials")

    def _decoding(self, study: Study, runs: Runs) -> tuple[Chart, pd.DataFrame]:
        from neuro_repro.measures.decoding import GP_POINTS, with_full_at_each_dims

        scores = pd.concat([found.decoding.assign(**run) for run, found in runs])
        scores = with_full_at_each_dims(scores.sort_values("decoder", kind="stable"))
        scores["value"] = scores["r"]
        scores["measure"] = scores["decoder"].map(DECODER_NAMES) + ": " + scores["variable"]
        note = f"The Gaussian process is fitted to {GP_POINTS:,} random training steps."
        title = f"Decoding from the {self.layer_name(study)}"
        looks = {"title": title, "y_label": "Held-out correlation, r", "y_range": (-0.2, 1)}
        return _by_dimensions(study, scores, note, **looks)


def _by_dimensions(
    study: Study, scores: pd.DataFrame, note: str = "", **looks: Any
) -> tuple[Chart, pd.DataFrame]:
    scores = scores.reset_index(drop=True)
    within = pd.Series([(0, np.inf) if name == SCORES["mse"] else CORRELATION for name in scores["measure"]])
    table = study.averaged(scores, "value", Measure(within), "checkpoint", "measure", "method", "dims")
    note = f"{study.seeds_note(table)} {note}".strip()
    panel = panel_names(study.run_labels(table, "checkpoint"), table["measure"])
    chart = Chart(kind="lines", x="dims", x_label="Dimensions", columns=3, note=note, **looks)
    return chart, table.assign(series=table["method"].map(SERIES), panel=panel)
