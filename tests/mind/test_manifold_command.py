"""`neuro-repro manifold`, from a table to the report."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from neuro_repro.cli import app
from neuro_repro.errors import InputError
from neuro_repro.pipeline.manifold.stage import manifold_stage
from neuro_repro.recording.readers.request import Request

ODD_NAME = "=1+</script><b>$x$"
SETTINGS = {"seed": 0, "n_trees": 2, "n_landmarks": 30}


@pytest.fixture(scope="module")
def table(place_cells, tmp_path_factory):
    activity, position = place_cells(1, 400, units=12)
    activity[:, 5] = activity[[7, 90], 2] = np.nan
    columns = {"trial": [f"@{step // 20}" for step in range(400)], ODD_NAME: position[:, 0]}
    path = tmp_path_factory.mktemp("manifold") / "cells.csv"
    pd.DataFrame(activity).add_prefix("unit_").assign(**columns).to_csv(path, sep=";", index=False)
    return path


def test_a_table_gives_scores_figures_and_an_offline_report(command, table, tmp_path):
    names = ["--activity", "unit_*", "--trials", "trial", "--variables", ODD_NAME]
    result = command("manifold", table, *names, "--dims", "1,3", "--landmarks", 60, "--out", tmp_path)
    assert result.stdout.startswith("Read 398 samples of 11 units in 20 trials.")
    assert "missing or infinite value of the activity: 2." in result.stdout
    assert "having no value: 1." in result.stdout

    decoding = pd.read_csv(tmp_path / "decoding.csv")
    assert list(decoding) == ["method", "dims", "variable", "decoder", "r"]
    assert list(decoding["method"]) == ["mind"] * 4 + ["pca"] * 4
    assert set(decoding["variable"]) == {f"'{ODD_NAME}"}
    assert decoding["r"][:4].min() > 0.9
    assert list(pd.read_csv(tmp_path / "reconstruction.csv")["dims"]) == [1, 3, 1, 3]
    assert set(pd.read_csv(tmp_path / "decoding-controls.csv")["method"]) == {"shuffled", "full"}
    embedding = pd.read_csv(tmp_path / "embedding.csv")
    assert set(range(400)) - set(embedding["sample"]) == {7, 90}
    assert embedding["trial"][0] == "'@0"

    report = (tmp_path / "report.html").read_text()
    assert report.count("data:image/png") == 3
    assert report.index("Read 398 samples") < report.index("MIND learnt")
    assert "<b>" not in report
    assert not re.search(r'(src|href)="(?!data:)|https?://', report)
    cloud = json.loads(re.search(r'id="cloud-data">(.*?)</script>', report)[1])
    assert [name for name, _ in cloud["colours"]] == [ODD_NAME]
    assert [np.shape(points) for _, points in cloud["points"]] == [(398, 3)] * 2


def test_a_wrong_name_exits_2_and_names_the_file(command, table, tmp_path):
    result = command(
        "manifold", table, "--activity", "unit_*", "--trials", "trail", "--out", tmp_path, code=2
    )
    assert result.stderr.startswith(f"{table}: --trials: nothing is named 'trail'. Did you mean 'trial'?")


@pytest.mark.parametrize(
    "option",
    ["--dims=0", "--dims=2.5", "--dims=", "--dims=99", "--bin-seconds=nan", "--smooth=-1", "--angles=a"],
)
def test_bad_options_are_refused_before_anything_is_written(option, tmp_path):
    error = CliRunner().invoke(app, ["manifold", "a.npz", option, "--out", str(tmp_path / "out")]).exception
    assert isinstance(error, InputError)
    assert str(error).startswith(option.partition("=")[0])
    assert not (tmp_path / "out").exists()


def test_a_second_analysis_leaves_nothing_stale_and_needs_only_activity(table, tmp_path):
    manifold_stage(table, Request("unit_*", "trial", (ODD_NAME,)), [2], SETTINGS, tmp_path)
    manifold_stage(table, Request("unit_*"), [1], SETTINGS, tmp_path)
    assert not (tmp_path / "tables/charts/decoding.csv").exists()
    assert pd.read_csv(tmp_path / "decoding.csv").empty
    assert "20 equal blocks" in (tmp_path / "tables/report.json").read_text()


@pytest.mark.parametrize("name", ["decoding.csv", "report.html"])
def test_a_users_file_is_never_replaced(table, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="did not write this file"):
        manifold_stage(table, Request("unit_*"), [1], SETTINGS, tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]
