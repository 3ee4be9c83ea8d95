"""The docs' commands and specs work as printed."""

import shutil
from textwrap import dedent

import pandas as pd
import pytest
from guides import ROOT, blocks, follow

from neuro_repro.spec.load import load_experiment


def test_transfer(tmp_path):
    shutil.copytree(ROOT / "specs", tmp_path / "specs")
    outputs = follow("docs/transfer.md", tmp_path)
    report = (tmp_path / "out/mine/report.html").read_text(encoding="utf-8")
    assert all(words in report for words in ("jump start", "from scratch", "<h2>Answers", "Smoke scale"))
    assert "Place fields (encoder.linear1)" in report
    assert "already trained" in outputs[-1]


def test_the_spec_in_the_manual(tmp_path):
    (tmp_path / "spec.yaml").write_text(blocks("docs/specs.md", "yaml")[0])
    assert len(load_experiment(tmp_path / "spec.yaml").variants) == 4


def test_plugins(tmp_path):
    assert "Solved 100.0%" in follow("docs/plugins.md", tmp_path)[-1]
    log = pd.read_csv(tmp_path / "out/reward/log.csv").groupby("condition")["reward_prediction_loss"].count()
    assert log["model-free"] == 0 < log["reward prediction"]
    assert "participation ratio" in (tmp_path / "out/reward/report.html").read_text(encoding="utf-8")
    example = (ROOT / "specs/examples/reward_prediction.py").read_text(encoding="utf-8")
    excerpts = [block for block in blocks("docs/plugins.md", "python") if block.startswith("class")]
    assert all(line in example for block in excerpts for line in dedent(block).splitlines())


@pytest.mark.slow
def test_gymnasium(tmp_path):
    follow("docs/gymnasium.md", tmp_path)
    for agent in ("dqn", "a2c"):
        log = pd.read_csv(tmp_path / f"out/{agent}/log.csv")
        assert (log["reward"].dropna() <= log["score"].dropna()).all()
        assert log["value_loss"].notna().any()


def test_python(tmp_path):
    output = follow("docs/python.md", tmp_path)[-1]
    assert all(words in output for words in ("predictive", "out_features=12", ", 12) ['row', 'column'"))


def test_lesions(tmp_path):
    follow("docs/lesions.md", tmp_path)
    scores = pd.read_csv(tmp_path / "out/lesions/figures/ranked.csv").groupby("silenced")["mean"].mean()
    assert scores[0] > 0.9
    assert scores[16] < scores[0] - 0.2
    assert len(pd.read_csv(tmp_path / "out/lesions/tables/seeds/chosen.csv")) == 8


@pytest.mark.slow
def test_compare_and_export(tmp_path):
    (tmp_path / "checkpoints").symlink_to(ROOT / "checkpoints")
    assert "Time (s)" in follow("docs/compare.md", tmp_path)[-1]
    table = pd.read_csv(tmp_path / "out/two-agents/similarity.csv").set_index(["comparison", "measure"])
    assert (table.loc["observed", "value"] > table.loc["shuffled", "high"]).all()
    assert len(table.loc["untrained first"]) == len(table.loc["untrained second"]) == 2
