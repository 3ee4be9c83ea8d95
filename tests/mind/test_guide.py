"""The guide's command for each kind of file finds the same session."""

import json
import shlex
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from guides import blocks, execute
from lab_files import save_session
from typer.testing import CliRunner

from neuro_repro import Recording
from neuro_repro.cli import app, manifold
from neuro_repro.measures.manifold import compare_on
from neuro_repro.pipeline.reading import prepared
from neuro_repro.recording.readers.load import Loaded, load_recording
from neuro_repro.recording.readers.request import Request

COMMANDS = [line for block in blocks("docs/mind.md", "sh") for line in block.splitlines() if line[:1] == "n"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    save_session(folder := tmp_path_factory.mktemp("lab"))
    return folder


def assert_found(out):
    assert json.loads((out / "tables/report.json").read_bytes())["read"][0].startswith(
        "Read 600 samples of 10 units"
    )
    scores = pd.read_csv(out / "decoding.csv").query("variable == 'position' and decoder == 'gp'")
    assert scores.query("method == 'mind'")["r"].min() > 0.9


@pytest.mark.parametrize("line", COMMANDS)
def test_each_command_without_its_worker_and_figures(line, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(manifold, "workers", lambda _: nullcontext(SimpleNamespace(call=lambda f, *a: f(*a))))
    monkeypatch.setattr(manifold, "plot_stage", lambda *_: None)
    quick = ["--dims", "2", "--trees", "5", "--landmarks", "100", "--out", str(tmp_path)]
    CliRunner().invoke(app, [*shlex.split(line)[1:], *quick], catch_exceptions=False)
    assert_found(tmp_path)


def test_sparse_spikes_are_decoded_well_only_with_the_default_smoothing(folder):
    loaded = load_recording(folder / "session.nwb", Request("units", "trials", ("position",)))

    def r(smooth):
        samples = prepared(loaded, smooth, is_sequence=True)[0]
        return compare_on(samples, [2], methods=["mind"], n_trees=5, n_landmarks=100).decoding["r"].min()

    assert r(0) < 0.8 < 0.9 < r(None)


@pytest.mark.parametrize(
    ("offset", "is_sequence", "is_smoothed"),
    [(0, True, True), (0, False, False), (900, True, False), (0.5, True, False)],
)
def test_a_matrix_is_smoothed_unasked_only_if_it_holds_counts_in_time(offset, is_sequence, is_smoothed):
    activity = np.random.default_rng(0).poisson(1, (50, 4)).astype(np.float32) + offset
    loaded = Loaded.of(Recording(activity, np.arange(50) // 10, {}), Request("activity"))
    samples, lines = prepared(loaded, None, is_sequence=is_sequence)
    assert (samples.activity != activity).any() == ("square root" in lines[-1]) == is_smoothed


@pytest.mark.slow
@pytest.mark.parametrize("line", COMMANDS)
def test_each_command_as_printed(line, folder):
    execute("sh", line, folder)
    assert_found(folder / "out/manifold")
