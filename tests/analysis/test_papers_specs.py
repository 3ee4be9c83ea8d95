"""Specs of each task and kind of analysis run from end to end."""

from pathlib import Path

import pandas as pd
import pytest

from neuro_repro.spec.load import load_experiment
from neuro_repro.stages.plot import plot_stage
from neuro_repro.stages.record import record_stage
from neuro_repro.stages.train import train_stage
from neuro_repro.training.store import Store
from neuro_repro.workers import workers

SPECS = Path(__file__).parents[2] / "specs"


@pytest.fixture(scope="module")
def pool():
    with workers(1) as pool:
        yield pool


@pytest.mark.parametrize(
    "name",
    ["predictive-4efg", "predictive-4i", "predictive-5cd", "predictive-5fg", "towers"],
)
def test_at_smoke_scale(name, pool, tmp_path):
    experiment = load_experiment(SPECS / f"{name}.yaml", "smoke", ["seeds=1"] * (name == "towers"))
    train_stage(experiment, tmp_path, Store(tmp_path / ".store"), pool)
    record_stage(experiment, tmp_path, pool)
    pool.call("neuro_repro.stages.analyse.stage:analyse_stage", experiment, tmp_path)
    plot_stage(tmp_path, pool)
    assert {path.stem for path in tmp_path.glob("figures/*.png")} == {
        "task",
        *(a.label for a in experiment.analyses),
    }
    # So few seeds can decide nothing.
    expected = ["inconclusive" if claim.tests else "untested" for claim in experiment.spec.claims]
    assert list(pd.read_csv(tmp_path / "tables/claims.csv").verdict) == expected
