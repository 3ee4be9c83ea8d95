"""The preference swap of Li & DiCarlo (2008), done to a trained agent."""

from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import scipy
from pydantic import Field

from neuro_repro.analyses.common.recorded import LayerAnalysis
from neuro_repro.analyses.common.study import Findings, Study
from neuro_repro.figures.chart import Chart
from neuro_repro.measures.statistics import UNBOUNDED, Floats
from neuro_repro.measures.tuning import preference_changes
from neuro_repro.recording.format import Recording
from neuro_repro.spec.base import Count, Mistake
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.phase import Phase
from neuro_repro.streams import stream
from neuro_repro.tasks.tabular import Mdp

LEAST_MOVES_APART = 5


class PreferenceSwap(LayerAnalysis):
    """Li & DiCarlo's exposure: cells that a unit prefers are linked to others, and it is measured again."""

    measures = ("swap_minus_far", "change_at_swap", "preferred_change", "other_change")
    needs = ("goal",)
    needs_every_state = True

    updates: Annotated[Count, Field(le=10_000)] = 4
    """Updates on the swapped sequences, with a new Adam at a rate of 0.001."""
    show: Literal["change", "responses"] = "change"
    """The change of preference at each position, or the responses of the first seeds' units."""
    seeds_shown: Annotated[Count, Field(le=12)] = 2
    """How many seeds' responses are drawn."""

    def check(self, phase: Phase) -> None:
        super().check(phase)
        if not phase.agent.can_be_exposed or "position" in phase.env.variables:
            raise Mistake("this needs a DQN in a maze that can be walked both ways; remove it", "kind")

    def probe_file(self, phase: Phase) -> str:
        return f"{self.layer_of(phase)}-swap{self.updates}.npz"

    def probe(self, checkpoint: Checkpoint, path: Path) -> None:
        """Records a unit in three preferred cells and three others, before and after; NaN without one."""
        mdp, actor = checkpoint.phase.env.mdp(checkpoint.seed), checkpoint.actor()

        def responses() -> Floats:
            rectified = np.maximum(actor.respond(self.layer_of(checkpoint.phase), mdp.images), 0)
            return rectified / np.where(rectified.max(0) == 0, 1, rectified.max(0))

        before, activity = responses(), np.full((12, 1), np.nan, np.float32)
        if choice := choose_unit(before, mdp):
            unit, preferred, other = choice
            links, cells = swapped_links(mdp, preferred, other), [*preferred, *other]
            actor.expose(mdp.images, links, self.updates, stream(checkpoint.seed, "exposure"))
            activity[:, 0] = [*before[cells, unit], *responses()[cells, unit]]
        exposed, is_other, position = np.indices((2, 2, 3)).reshape(3, -1)
        variables = {"exposed": exposed == 1, "preferred": is_other == 0, "position": position + 1}
        Recording(activity, np.arange(12), variables).save(path)

    def findings(self, study: Study) -> Findings:
        samples, changes, examples = [], [], []
        for run, recording in self.recordings(study):
            before, after = recording.activity.reshape(2, 2, 3)
            change, variables = preference_changes(before, after), recording.variables
            values = change[2] - change[0], change[2], *(after - before)[:, 2]
            samples.append(run | dict(zip(self.measures, values, strict=True)))
            changes.append(pd.DataFrame(run | {"position": [1, 2, 3], "change": change}))
            if run["seed"] in study.seeds[: self.seeds_shown] and self.shows(run["condition"]):
                cells = np.where(variables["preferred"], "preferred", "other")
                series = cells + np.where(variables["exposed"], ", after", ", before")
                line = {"series": series, "mean": recording.activity[:, 0]}
                examples.append(pd.DataFrame(run | variables | line))
        note = "Each seed gives its unit with the greatest contrast."
        looks: dict[str, Any] = {"x": "position", "x_label": "Position in the sequence (3 is swapped)"}
        if self.show == "responses":
            table = pd.concat(examples, ignore_index=True).assign(low=np.nan, high=np.nan)
            table["panel"] = study.run_labels(table, "checkpoint", "seed")
            looks |= {"title": "Responses around the swap", "y_label": "Response over its maximum"}
            return Findings(Chart(kind="lines", note=note, columns=3, **looks), table, pd.DataFrame(samples))
        if missing := sum(np.isnan(sample["change_at_swap"]) for sample in samples):
            note += f" {missing} of {len(samples)} runs have none with active cells and others far from them."
        looks |= {"title": "Preference after the swap", "y_label": "Change in preferred minus other"}
        looks |= {"y_mark": 0, "note": note}
        chart, table = study.profile(pd.concat(changes), measure="change", within=UNBOUNDED, **looks)
        return Findings(chart, table, pd.DataFrame(samples))


def choose_unit(responses: Any, mdp: Mdp) -> tuple[int, Any, Any] | None:
    """Each unit's P is the path of three cells to which it responds most, and its N the path far from P to
    which it responds least. The unit with the greatest contrast is chosen; ties go to the first."""
    is_goal = mdp.variables["goal"]
    near = [[n for n in row if n != state and not is_goal[n]] for state, row in enumerate(mdp.successors)]
    paths = np.array([(a, b, c) for b in np.flatnonzero(~is_goal) for a in near[b] for c in near[b] if a < c])
    if not len(paths) or not np.isfinite(responses).all():
        return None
    origins = np.indices(mdp.successors.shape)[0].ravel()
    graph = scipy.sparse.csr_array((np.ones(len(origins)), (origins, mdp.successors.ravel())))
    moves = scipy.sparse.csgraph.shortest_path(graph, unweighted=True)
    best, contrast = None, 0
    for unit, response in enumerate(responses.T):
        means = response[paths].mean(1)
        preferred = paths[means.argmax()]
        far = np.flatnonzero((moves[preferred].min(0) >= LEAST_MOVES_APART)[paths].all(1))
        if len(far) and means.max() - means[far].min() > contrast:
            best = (unit, preferred, paths[far[means[far].argmin()]])
            contrast = means.max() - means[far].min()
    return best


def swapped_links(mdp: Mdp, preferred: Any, other: Any) -> Any:
    """Rows of state, action and next state. A swapped link keeps the action of the one that it replaces."""

    def action(source: int, target: int) -> int:
        return int(np.argmax(mdp.successors[source] == target))

    links = []
    for (first, second, third), (_, far_second, far_third) in ((preferred, other), (other, preferred)):
        links += [(first, action(first, second), second), (second, action(second, first), first)]
        links.append((second, action(second, third), far_third))
        links.append((far_third, action(far_third, far_second), second))
    return np.array(links, np.int64)
