"""Ranks a layer's units, silences them, and tests the agent again."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from neuro_repro.analyses.common.curves import LOOKS
from neuro_repro.analyses.common.recorded import LayerAnalysis, by_place
from neuro_repro.analyses.common.study import Findings, Measure, Study, ranged
from neuro_repro.figures.chart import Chart
from neuro_repro.files import Array
from neuro_repro.fingerprint import digest
from neuro_repro.measures.fields import skaggs_information
from neuro_repro.measures.statistics import SHARE
from neuro_repro.recording.controls import silenced
from neuro_repro.recording.format import Recording
from neuro_repro.recording.record import evaluate, record
from neuro_repro.spec.base import Count, Index, Mistake
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.phase import Phase
from neuro_repro.streams import stream
from neuro_repro.tables import write_table


class Lesion(LayerAnalysis):
    """The score with some units silenced, beside that with as many random ones silenced."""

    measures = ("drop", "drop_beyond_random")

    units: Annotated[tuple[Index, ...], Field(min_length=1)] | None = None
    """The units to silence, from 0. In a convolution a unit is a channel. Without these, they are ranked."""
    rank_by: str = "variance"
    """What is silenced first: the units with most `variance`, with most Skaggs `information` about the place
    in a maze, or with the strongest correlation with a variable of the task, such as `evidence`."""
    counts: Annotated[tuple[Count, ...], Field(min_length=1, max_length=50)] = (1, 2, 4)
    """The numbers of ranked units to silence."""
    controls: Annotated[Count, Field(le=100)] = 3
    """Random lesions of each size."""
    episodes: Annotated[Count, Field(le=100_000)] = 100
    """Test episodes after each lesion. They are the same for all."""

    @model_validator(mode="after")
    def _is_chosen_or_ranked(self) -> Self:
        if self.units and (stray := self.model_fields_set & {"rank_by", "counts"}):
            raise Mistake(
                "`units` are silenced together, without a ranking; remove one of the two", min(stray)
            )
        if self.units and len(set(self.units)) < len(self.units):
            raise Mistake("a unit is listed twice; keep one", "units")
        return self

    @property
    def sizes(self) -> list[int]:
        return [len(self.units)] if self.units else sorted(set(self.counts))

    def needed(self, phase: Phase) -> Sequence[str]:
        return {"variance": (), "information": ("row", "column")}.get(self.rank_by, (self.rank_by,))

    def check(self, phase: Phase) -> None:
        super().check(phase)
        name, layer = phase.layers[self.layer_of(phase)]
        if layer.kind == "pool":
            raise Mistake("a pool layer has no weights; silence the convolution below it", "layer")
        if name.partition(".")[0] not in (phase.agent.acting_networks or phase.networks):
            raise Mistake(f"`{name}` plays no part in acting, so no lesion there changes a score", "layer")
        if (max(self.units) + 1 if self.units else max(self.counts)) > layer.outputs:
            message = f"`{name}` has {layer.outputs} units, numbered from 0; lower this"
            raise Mistake(message, "units" if self.units else "counts")

    def probe_file(self, phase: Phase) -> str:
        options = self.steps, self.units, self.rank_by, self.counts, self.controls, self.episodes
        return f"{self.layer_of(phase)}-lesion-{digest(options)[:8]}.csv"

    def probe(self, checkpoint: Checkpoint, path: Path) -> None:
        """A row for each lesion, the first of no unit."""
        layer, seed = self.layer_of(checkpoint.phase), checkpoint.seed
        width = checkpoint.phase.layers[layer][1].outputs
        # The units are ranked on other trials than the tested ones.
        order = self.units or self.ranked(record(checkpoint, [layer], self.steps, -1 - seed)[layer], width)
        orders = [order, *(stream(seed, f"lesion/{i}").permutation(width) for i in range(self.controls))]

        def tested(units: Any, is_random: bool) -> dict[str, Any]:
            episodes = evaluate(silenced(checkpoint, layer, units), range(self.episodes), seed)
            score = np.mean([episode.get("score", episode["success"]) for episode in episodes])
            named = " ".join(map(str, units))
            return {"random": is_random, "silenced": len(units), "units": named, "score": score}

        rows = [tested([], False)]
        rows += [tested(units[:size], i > 0) for size in self.sizes for i, units in enumerate(orders)]
        write_table(path, list(rows[0]), rows)

    def ranked(self, recording: Recording, width: int) -> Array:
        """Strongest first. A channel has the mean strength of its units, one at each position."""
        activity = recording.activity
        if self.rank_by == "variance":
            strength = activity.var(0, dtype=float)
        elif self.rank_by == "information":
            places, visits = by_place(recording)
            strength = skaggs_information(places.activity, visits)
        else:
            known = recording.where(np.isfinite(recording.variables[self.rank_by]))
            activity, variable = known.activity, known.variables[self.rank_by]
            with np.errstate(invalid="ignore", divide="ignore"):
                strength = abs((variable - variable.mean()) @ (activity - activity.mean(0))) / activity.std(0)
        return np.argsort(-np.nan_to_num(strength, posinf=0).reshape(width, -1).mean(1), kind="stable")

    def findings(self, study: Study) -> Findings:
        chosen, samples, curves = "chosen" if self.units else f"ranked by {self.rank_by}", [], []
        for run, _, _, (path,) in self.sources(study):
            scores = pd.read_csv(path).groupby(["random", "silenced"])["score"].mean()
            intact = scores[False, 0]
            lesioned = scores[False, self.sizes[-1]]
            random = scores[True, self.sizes[-1]]
            samples.append(run | {"drop": intact - lesioned, "drop_beyond_random": random - lesioned})
            curves += [
                run | {"series": name, "silenced": size, "score": scores[is_random, size] if size else intact}
                for is_random, name in ((False, chosen), (True, "random"))
                for size in (0, *self.sizes)
            ]
        keys = "checkpoint", "series", "silenced"
        table = study.averaged(pd.DataFrame(curves), "score", Measure(SHARE), *keys)
        note = f"{study.seeds_note(table, 'silenced')} {self.episodes} episodes after each lesion; "
        note += f"{self.controls} random lesions of each size."
        looks = {"x": "silenced", "x_label": "Units silenced", "note": note, "columns": 3, **LOOKS["score"]}
        chart = Chart(kind="lines", title=f"Lesions of {self.layer_name(study)}", **looks)
        table["panel"] = study.run_labels(table, "checkpoint")
        return Findings(chart, table, pd.DataFrame(samples), ranged(drop=(-1, 1), drop_beyond_random=(-1, 1)))
