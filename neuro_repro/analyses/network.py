"""The drawing of an agent's networks."""

import pandas as pd

from neuro_repro.analyses.common.study import Findings, Study
from neuro_repro.figures.chart import Chart
from neuro_repro.spec.analysis import Analysis
from neuro_repro.spec.layers import Layer


class Network(Analysis):
    """A drawing of the first condition's networks."""

    def findings(self, study: Study) -> Findings:
        variant = next(variant for variant in study.experiment.variants if self.shows(variant.condition))
        phase = self.phases_of(variant.phases)[0]
        rows = [("image", "image", "x".join(map(str, phase.env.image_shape)), "grey")]
        rows += [(name, *_described(layer)) for name, layers in phase.networks.items() for layer in layers]
        table = pd.DataFrame(rows, columns=["network", "layer", "shape", "detail"])
        chart = Chart(kind="network", title="The agent", note=phase.agent.caption)
        return Findings(chart, table.assign(panel="", condition=variant.condition))


def _described(layer: Layer) -> tuple[str, str, str]:
    function = "ReLU" if layer.relu else "recurrent" if layer.gates else "max" if layer.is_map else "linear"
    if layer.is_map:
        shape = "x".join(map(str, (layer.outputs, *layer.positions)))
        return layer.name, shape, f"{layer.window[0]}x{layer.window[1]}, {function}"
    return layer.name, f"{layer.outputs} unit{'s' * (layer.outputs > 1)}", function
