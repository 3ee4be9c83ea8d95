"""Ranks a layer's units, silences them, and tests the agent again."""

import numpy as np

from neuro_repro.analysis.fields import skaggs_information
from neuro_repro.files import Array
from neuro_repro.recording.format import Recording
from neuro_repro.recording.layers import evaluate, record_layers, silenced
from neuro_repro.spec.layer_analyses import Lesion
from neuro_repro.streams import stream
from neuro_repro.training.checkpoint import Checkpoint


def record_lesions(checkpoint: Checkpoint, lesion: Lesion) -> Recording:
    """A row for each lesion, the first of no unit. `activity` is 1 for each unit that was silenced."""
    layer, seed = lesion.layer_of(checkpoint.phase), checkpoint.seed
    width = checkpoint.phase.layers[layer][1].outputs
    # The units are ranked on other trials than the tested ones.
    order = lesion.units or ranked(
        record_layers(checkpoint, [layer], lesion.steps, -1 - seed)[layer], lesion, width
    )
    orders = [order, *(stream(seed, f"lesion/{i}").permutation(width) for i in range(lesion.controls))]
    lesions = [
        (False, []),
        *((i > 0, list(units[:size])) for size in lesion.sizes for i, units in enumerate(orders)),
    ]
    masks, scores = np.zeros((len(lesions), width), np.float32), []
    for mask, (_, units) in zip(masks, lesions, strict=True):
        mask[units] = 1
        episodes = evaluate(silenced(checkpoint, layer, units), range(lesion.episodes), seed)
        scores.append(np.mean([episode.get("score", episode["success"]) for episode in episodes]))
    variables = {"random": np.array([is_random for is_random, _ in lesions]), "score": np.array(scores)}
    return Recording(masks, np.arange(len(masks)), variables)


def ranked(recording: Recording, lesion: Lesion, width: int) -> Array:
    """Strongest first. A channel has the mean strength of its units, one at each position in the image."""
    activity = recording.activity
    if lesion.rank_by == "variance":
        strength = activity.var(0, dtype=float)
    elif lesion.rank_by == "information":
        cells = np.column_stack([recording.variables["row"], recording.variables["column"]])
        _, place, visits = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
        fields = np.zeros((len(visits), activity.shape[1]))
        np.add.at(fields, place, activity)
        strength = skaggs_information(fields / visits[:, None], visits.astype(float))
    else:
        variable = recording.variables[lesion.rank_by]
        with np.errstate(invalid="ignore", divide="ignore"):
            strength = abs((variable - variable.mean()) @ (activity - activity.mean(0))) / activity.std(0)
    return np.argsort(-np.nan_to_num(strength, posinf=0).reshape(width, -1).mean(1), kind="stable")
