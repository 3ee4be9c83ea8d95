"""The picture of an experiment's tasks."""

import pandas as pd

from neuro_repro.analyses.common.study import Findings, pixel_table
from neuro_repro.figures.chart import Chart
from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.task import Task


def task_picture(experiment: Experiment) -> Findings:
    """Each distinct picture once. Mazes and views do not mix, so the first task decides which are drawn."""
    names: dict[Task, str] = {}
    for variant in experiment.variants:
        for phase in variant.phases:
            whose = "" if variant is experiment.variants[0] else f", {variant.label}"
            names.setdefault(phase.env, phase.name + whose)
    seed = experiment.seeds[0]
    pictures = [(task, *picture) for task in names for picture in task.pictures(seed).items()]
    are_mazes, panels, seen, sentences = pictures[0][2].dtype == object, dict[str, pd.DataFrame](), set(), []
    for task, title, image in pictures:
        if (image.dtype == object) == are_mazes:
            sentences += task.caption(seed)
            if (look := f"{title}{image.tolist()}") not in seen:
                seen.add(look)
                panel = title.format(names[task])
                panels.setdefault(panel, pixel_table(panel, "cell" if are_mazes else "grey", image))
    note = " ".join(dict.fromkeys(sentences))
    chart = Chart(kind="mazes" if are_mazes else "views", title="The task", note=note, columns=3)
    return Findings(chart, pd.concat(panels.values()))
