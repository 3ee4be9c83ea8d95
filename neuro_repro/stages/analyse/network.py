"""The table behind the drawing of an agent's networks."""

from pathlib import Path

import pandas as pd

from neuro_repro.figures.chart import Chart
from neuro_repro.spec.analyses import NetworkDiagram
from neuro_repro.spec.experiment import Experiment
from neuro_repro.stages.analyse.findings import Findings

NOTES = {
    "dqn": "The encoder's output is the latent state. Both heads take it through a ReLU; the prediction "
    "network also takes the action, and its output is added to the latent state.",
    "a2c": "The actor gives a logit for each action, and the critic the state's value.",
}


def network(analysis: NetworkDiagram, experiment: Experiment, _: Path) -> Findings:
    variant = next(v for v in experiment.variants if v.condition in (analysis.shown or experiment.conditions))
    phase = analysis.phases_of(variant.phases)[0]
    rows = [("image", "image", "x".join(map(str, phase.env.image_shape)), "grey")]
    for name, layers in phase.networks.items():
        for layer in layers:
            shape = (
                "x".join(map(str, (layer.outputs, *layer.positions)))
                if layer.is_map
                else f"{layer.outputs} unit{'s' * (layer.outputs > 1)}"
            )
            function = "ReLU" if layer.relu else {"pool": "max", "gru": "recurrent"}.get(layer.kind, "linear")
            rows.append(
                (
                    name,
                    layer.name,
                    shape,
                    f"{layer.window[0]}x{layer.window[1]}, {function}" if layer.is_map else function,
                )
            )
    table = pd.DataFrame(rows, columns=["network", "layer", "shape", "detail"]).assign(
        panel="", condition=variant.condition
    )
    return Findings(
        Chart(kind="network", title="The agent", note=NOTES[phase.agent.kind]), table, pd.DataFrame()
    )
