"""How fast each condition learns a later phase, against a baseline."""

from pathlib import Path

import pandas as pd

from neuro_repro.analysis.claims import signed_rank
from neuro_repro.analysis.learning import curve_measures, mean_score
from neuro_repro.analysis.statistics import bootstrap_interval, holm
from neuro_repro.figures.chart import Chart
from neuro_repro.spec.analyses import Transfer
from neuro_repro.spec.experiment import Experiment
from neuro_repro.stages.analyse.findings import Findings, labels, panel_names
from neuro_repro.stages.analyse.scores import score_curves


def transfer(analysis: Transfer, experiment: Experiment, out: Path) -> Findings:
    curves, frames = list(score_curves(analysis, experiment, out)), []
    # Conditions are compared over the time that all of them had.
    ends = pd.DataFrame(run | {"end": times[-1]} for run, _, times, _ in curves)
    keys = [*experiment.spec.swept, "phase"]
    for end, (_, seeds, all_times, all_scores) in zip(
        ends.groupby(keys)["end"].transform("min"), curves, strict=True
    ):
        shared = max(1, (all_times <= end).sum())
        times, scores = all_times[:shared], all_scores[:, :shared]
        measures = curve_measures(scores, times, analysis.window, analysis.threshold, analysis.of == "length")
        frames.append(seeds.assign(jump_start=mean_score(scores[:, : analysis.window]), **measures))
    samples = pd.concat(frames, ignore_index=True)
    names = {
        "jump_start": f"Jump-start (first {analysis.window} {analysis.of}s)",
        "area": f"Area (mean {analysis.of})",
    }
    if analysis.threshold is not None:
        names["time_to_criterion"] = (
            f"{experiment.unit.capitalize()} to a {analysis.of} of {analysis.threshold:g}"
        )
    baseline = analysis.baseline or experiment.conditions[0]
    means, differences = [], []
    for key, group in samples.groupby(keys, sort=False):
        for measure in names:
            values = group.pivot(index="seed", columns="condition", values=measure)
            where = dict(zip(keys, key, strict=True))
            for condition in experiment.conditions:
                row = {"condition": condition, **where, "measure": measure}
                means.append(row | bootstrap_interval(values[condition].to_numpy(float)))
                if condition != baseline:
                    difference = (values[condition] - values[baseline]).to_numpy(float)
                    differences.append(
                        row
                        | {
                            "baseline": baseline,
                            **bootstrap_interval(difference),
                            "p": signed_rank(difference)[0],
                        }
                    )

    table, comparisons = pd.DataFrame(means), None
    table["series"] = table["condition"]
    table["panel"] = panel_names(labels(table, keys), table["measure"].map(names), ": ")
    if differences:
        comparisons = pd.DataFrame(differences).rename(columns={"mean": "difference"})
        comparisons["p_holm"] = comparisons.groupby("measure")["p"].transform(holm)
    note = f"Mean and 95% bootstrap interval over {experiment.spec.seeds} seeds."
    if analysis.threshold is not None and (never := int((samples["reached_criterion"] == 0).sum())):
        note += f" {never} of {len(samples)} never reached the criterion, and count with the phase's length."
    return Findings(Chart(kind="dots", title="Transfer", note=note, columns=3), table, samples, comparisons)
