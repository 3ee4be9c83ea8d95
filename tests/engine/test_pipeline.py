"""An edit makes the stages that it affects stale, and no earlier one."""

import shutil
from pathlib import Path

import pytest
from dvc.repo import Repo

from neuro_repro import bits

ROOT = Path(__file__).parents[2]


@pytest.fixture
def checkout(tmp_path):
    for folder in ("neuro_repro", "specs", ".dvc"):
        shutil.copytree(
            ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__", "cache", "tmp")
        )
    for name in ("dvc.yaml", "dvc.lock", ".dvcignore"):
        shutil.copy(ROOT / name, tmp_path)
    return tmp_path


def stale(checkout):
    """The kinds of stage whose code or spec differs from dvc.lock."""
    with Repo(checkout) as repo:
        stages = repo.index.stages
        sources = [
            (stage, dep)
            for stage in stages
            for dep in stage.deps
            if dep.def_path.startswith(("neuro_repro", "specs"))
        ]
        return {stage.name.split("@")[0] for stage, dep in sources if dep.hash_info != dep.get_hash()}


def test_the_lock_is_current(checkout):
    assert stale(checkout) == set(), "run `make relock`, or `dvc repro` if bits changed"


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        ("agents/dqn/losses.py", {"train"}),
        ("agents/a2c/losses.py", {"train-towers"}),
        ("analysis/geometry.py", {"analyse"}),
        ("figures/style.py", {"plot"}),
    ],
)
def test_an_edit_reaches_only_its_stages(checkout, monkeypatch, file, stages):
    def fingerprint():
        return bits.source_digest.__wrapped__(*bits.TRAINING_CODE)

    monkeypatch.setattr(bits, "PACKAGE", checkout / "neuro_repro")
    before, was_stale = fingerprint(), stale(checkout)
    with (checkout / "neuro_repro" / file).open("a") as source:
        source.write("# edited\n")
    assert stale(checkout) == was_stale | stages
    assert (fingerprint() != before) == file.startswith("agents")
