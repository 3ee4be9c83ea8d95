"""Checkpoints that version 0.2.0 wrote, beside the recordings that it made of them."""

from pathlib import Path

import numpy as np
import pytest

from neuro_repro.files import read_arrays, write_arrays
from neuro_repro.recording.format import Recording
from neuro_repro.recording.record import record
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.phase import Phase
from neuro_repro.tasks.gymnasium.interface import Interface
from neuro_repro.tasks.gymnasium.task import Gymnasium

STORED = Path(__file__).parents[1] / "data/format-1"


@pytest.mark.parametrize(("name", "steps"), [("odd-maze", None), ("minigrid", 12), ("reversed-towers", 12)])
def test_an_agent_of_format_1_acts_as_it_did_even_when_saved_again(tmp_path, name, steps):
    assert read_arrays(STORED / f"{name}.safetensors")[1]["format"] == 1
    Checkpoint.load(STORED / f"{name}.safetensors").save(tmp_path / "again.safetensors")
    then = Recording.load(STORED / f"{name}.npz")
    for path in (STORED / f"{name}.safetensors", tmp_path / "again.safetensors"):
        checkpoint = Checkpoint.load(path)
        (now,) = record(checkpoint, [checkpoint.phase.agent.main_layer], steps, 0).values()
        np.testing.assert_allclose(now.activity, then.activity, atol=1e-6)
        for variable, values in then.variables.items():
            np.testing.assert_array_equal(now.variables[variable], values)


def test_an_a2c_of_format_1_keeps_the_unpadded_default_encoder(tmp_path):
    found = Interface(key=None, channels_last=False, shape=(1, 16, 16), dtype="uint8", actions=2, version="")
    phase = Phase(name="a", steps=1, agent={"kind": "a2c"}, env=Gymnasium(id="Gone-v0", interface=found))
    shapes = phase.parameter_shapes | {"encoder.linear1.weight": (180, 64)}
    assert shapes != phase.parameter_shapes
    weights = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    write_arrays(tmp_path / "old.safetensors", weights, {"format": 1, "phase": phase.essentials, "seed": 0})
    assert Checkpoint.load(tmp_path / "old.safetensors").phase.parameter_shapes == shapes
