"""The guide's command for each kind of file finds the same session."""

import json
import shlex
from contextlib import nullcontext
from types import SimpleNamespace

import pandas as pd
import pytest
from guides import blocks, execute
from lab_files import save_session
from typer.testing import CliRunner

from neuro_repro.cli import app, manifold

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


@pytest.mark.slow
@pytest.mark.parametrize("line", COMMANDS)
def test_each_command_as_printed(line, folder):
    execute("sh", line, folder)
    assert_found(folder / "out/manifold")
