"""`verify` on a small publication of its own."""

import shutil
from contextlib import nullcontext

import pandas as pd
import pytest
import typer

from neuro_repro.cli.published import verify
from neuro_repro.pipeline.run import Device
from neuro_repro.pipeline.verify import reference, tolerant
from neuro_repro.workers import workers

SPEC = """\
name: room
seeds: 3
agent: {kind: dqn, batch_size: 16, learning_rate: 3e-3, target_every: 50}
env: {kind: grid, map: "....\\n.G..\\n....\\n...."}
phases: [{name: a, episodes: 40}, {name: b, episodes: 2}]
analyses: [{kind: final_score}]
claims:
  - paper: predictive
    panel: 1
    claim: It <b>learns.
    tests: [{analysis: final_score, measure: score, of: default, expect: above}]
  - {paper: predictive, panel: 1, claim: A second one for this panel.}
"""
FOLDER = "paper_figures/predictive-room"


@pytest.fixture(scope="module")
def published(tmp_path_factory, command):
    home = tmp_path_factory.mktemp("published")
    (home / "specs").mkdir()
    (home / "specs/predictive-room.yaml").write_text(SPEC)
    command("run", "specs/predictive-room.yaml", "--out", "out", "--jobs", 1, cwd=home)
    for step in (("publish", "out", FOLDER), ("gather-claims",), ("accept-hashes",)):
        command(*step, cwd=home)
    return home


@pytest.fixture
def copy(published, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(published, tmp_path / "copy"))
    return tmp_path / "copy"


def lower(path, *columns):
    table = pd.read_csv(path)
    table[list(columns)] -= 3
    table.to_csv(path, index=False)


def test_the_gallery_has_each_figure_and_claim(published):
    gallery = (published / "paper_figures/README.md").read_text(encoding="utf-8")
    assert gallery.count("<img") == 2
    assert all(
        words in gallery
        for words in ("It &lt;b&gt;learns.", "**reproduced**", "Decided by score (final_score), above 0")
    )


def test_other_weights_are_caught(copy, command):
    command("verify", "--depth", "runs", "--jobs", 1)
    (copy / "specs/predictive-room.yaml").write_text(SPEC.replace("3e-3", "4e-3"))
    command("accept-hashes")
    output = command("verify", "--every-spec", "--jobs", 1, code=1).stdout
    assert all(words in output for words in ("trains to other weights", "look at the code and the specs"))
    assert output.count("Training predictive-room") == 1


@pytest.mark.parametrize(
    ("text", "stage"),
    [
        (SPEC.replace("3e-3", "0.003") + "# a comment", None),
        (SPEC.replace("3e-3", "4e-3"), "train"),
        (SPEC.replace("seeds: 3", "seeds: 4"), "train"),
        (SPEC.replace("expect: above", "expect: below"), "analyse"),
        ("", "plan"),
        (None, "plan"),
    ],
    ids=["respelt", "setting", "seeds", "claim", "emptied", "deleted"],
)
@pytest.mark.parametrize("is_promised", [True, False])
def test_a_spec_that_is_not_the_published_one_is_caught(copy, monkeypatch, capsys, text, stage, is_promised):
    monkeypatch.setattr("neuro_repro.cli.published.are_bits_promised", lambda: is_promised)
    spec = copy / "specs/predictive-room.yaml"
    spec.unlink() if text is None else spec.write_text(text)
    with pytest.raises(typer.Exit) if stage else nullcontext():
        verify()
    assert (f"differs is {stage}@predictive-room" if stage else "Verified") in capsys.readouterr().out


def test_a_folder_that_is_removed_with_its_hashes_is_caught(copy, capsys):
    shutil.rmtree(FOLDER)
    lines = reference.HASHES.read_text().splitlines(True)
    reference.HASHES.write_text("".join(line for line in lines if FOLDER not in line))
    with pytest.raises(typer.Exit):
        verify()
    assert f"lists 0 files in {FOLDER}" in capsys.readouterr().out


def test_the_first_stage_and_the_environment_are_named(copy, command):
    numbers = copy / "paper_figures/reference.json"
    numbers.write_text(numbers.read_text().replace('"numpy": "', '"numpy": "old '))
    for name, stage in {
        "task.png": "plot",
        "tests.csv": "analyse",
        "recordings.sha256": "record",
        "runs.csv": "train",
    }.items():
        (copy / FOLDER / name).write_text("other")
        output = command("verify", code=1).stdout
        assert f"The first stage that differs is {stage}@predictive-room." in output
    assert output.count("The environment differs") == output.count("in numpy: it was old") == 1


def test_a_figure_that_is_not_its_tables_is_caught(copy, command):
    lower(copy / FOLDER / "final_score.csv", "mean")
    assert "final_score.csv differs" in command("verify", code=1).stdout
    (copy / "specs/predictive-room.yaml").unlink()  # which spares accept-hashes its training
    command("accept-hashes")
    output = command("verify", "--depth", "figures", "--jobs", 1, code=1).stdout
    assert "final_score.png differs when redrawn" in output


def test_without_promised_bits_numbers_are_compared(copy, monkeypatch, capsys):
    (copy / FOLDER / "runs.csv").write_text("other")
    with pytest.raises(typer.Exit):
        verify(device=Device.cuda)  # The device says only where to train.
    monkeypatch.setattr("neuro_repro.cli.published.are_bits_promised", lambda: False)
    verify()
    output = capsys.readouterr().out
    assert all(words in output for words in ("Bits are promised only", "within those tolerances"))

    recorded = reference.read_reference()
    with workers(1) as pool:

        def problems():
            checks = tolerant.wrong_files(recorded), tolerant.wrong_figures(pool)
            return [
                p.stage.split("@")[0]
                for c in (*checks, tolerant.wrong_runs(recorded, "cpu", pool))
                for p in c
            ]

        assert problems() == []
        lower(copy / FOLDER / "claims.csv", "value", "low", "high")
        lower(copy / FOLDER / "final_score.csv", "mean")
        (copy / "specs/predictive-room.yaml").write_text(SPEC.replace("3e-3", "0.1"))
        assert problems() == ["analyse", "plot", "train"]
