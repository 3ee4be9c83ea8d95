"""An edit makes the stages that it affects stale, and no earlier one."""

import re
import shutil
import subprocess
import sys

import pytest
import yaml
from guides import ROOT, blocks, execute

from neuro_repro import fingerprint
from neuro_repro.pipeline.plan import plan


@pytest.fixture
def checkout(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", "cache", "tmp", "smoke", "paper")
    for folder in ("neuro_repro", "specs", "pipelines", ".dvc"):
        shutil.copytree(ROOT / folder, tmp_path / "checkout" / folder, symlinks=True, ignore=ignored)
    for name in ("dvc.yaml", "dvc.lock", ".dvcignore"):
        shutil.copy(ROOT / name, tmp_path / "checkout")
    return tmp_path / "checkout"


def test_a_new_clone_has_nothing_to_run(checkout):
    for folder in ("paper_figures", "checkpoints"):
        shutil.copytree(ROOT / folder, checkout / folder)
    output = execute("sh", "dvc repro --dry --allow-missing", checkout)
    assert "Running stage" not in output, "run `make relock`, or `dvc repro` if bits changed"
    assert "Stage 'verify' didn't change" in output


def plans(folder):
    for name in ("predictive-4efg", "towers-quick"):
        plan(ROOT / f"specs/{name}.yaml", folder / name)
    return {
        f"{path.stem.removesuffix('-code')}@{path.parent.name[0]}": path.read_text()
        for path in folder.glob("*/*-code.json")
    }


@pytest.mark.parametrize(
    ("file", "addition", "stages"),
    [
        ("agents/dqn/update.py", "edited = 1", "train@p record@p analyse@p"),
        ("agents/dqn/update.py", '# a comment\n"""and a docstring"""', ""),
        ("training/trainer.py", "edited = 1", "train@p train@t"),
        ("tasks/towers/scene.py", "edited = 1", "train@t record@t analyse@t"),
        ("analyses/field_shift.py", "edited = 1", "record@p analyse@p"),
        ("measures/claims.py", "edited = 1", "analyse@p analyse@t"),
        ("figures/style.py", "edited = 1", ""),
    ],
)
def test_an_edit_of_the_code_reaches_only_its_stages(checkout, monkeypatch, file, addition, stages):
    before, edited = plans(checkout / "before"), checkout / "neuro_repro" / file
    edited.write_text(edited.read_text() + addition)
    monkeypatch.setattr(fingerprint, "PACKAGE", checkout / "neuro_repro")
    after = plans(checkout / "after")
    assert {stage for stage in before if before[stage] != after[stage]} == set(stages.split())


def test_relocking_refuses_other_settings(checkout):
    spec, lock = checkout / "specs/towers.yaml", (checkout / "dvc.lock").read_bytes()
    spec.write_text(re.sub(r"steps: [\de]+", "steps: 5120", spec.read_text(), count=1))
    result = subprocess.run(
        [sys.executable, ROOT / "scripts/relock.py"], cwd=checkout, capture_output=True, text=True
    )
    assert (result.returncode, result.stderr.split()[-1]) == (1, "results/plans/towers/train.json")
    assert (checkout / "dvc.lock").read_bytes() == lock


@pytest.mark.parametrize(
    ("old", "new", "stages"),
    [
        ("\nseeds", "\n# a comment\nseeds", set()),
        ('title: "2G', 'title: "Our 2G', {"analyse"}),
        ("kind: similarity", "kind: similarity, layer: encoder.pool1", {"record", "analyse"}),
        ("weight: 0.01", "weight: 0.02", {"train"}),
    ],
)
def test_an_edit_of_a_spec_reaches_only_its_stages(tmp_path, old, new, stages):
    text = (ROOT / "specs/predictive-2g.yaml").read_text()
    assert old in text
    for name, spec in {"before": text, "after": text.replace(old, new)}.items():
        (tmp_path / "spec.yaml").write_text(spec)
        plan(tmp_path / "spec.yaml", tmp_path / name)
    files = [(path.stem, path, tmp_path / "after" / path.name) for path in (tmp_path / "before").iterdir()]
    assert {stage for stage, before, after in files if before.read_bytes() != after.read_bytes()} == stages


def test_every_spec_of_the_papers_is_named_once_in_the_pipelines():
    specs = {path.stem for start in ("predictive-", "towers") for path in ROOT.glob(f"specs/{start}*.yaml")}
    text = (ROOT / "pipelines/index.yaml").read_text()
    index = yaml.safe_load(text)
    assert (
        sorted(re.findall(r"((?:predictive|towers)[\w-]*):", text))
        == sorted(specs)
        == sorted(index["at_paper_scale"])
    )
    assert specs - {*index["published"], *index["kept"]} == {"predictive-weights"}
    # The image holds the results that it does not regenerate, and no others.
    in_image = re.findall(r"^!paper_figures/([a-z][\w-]+)$", (ROOT / ".dockerignore").read_text(), re.M)
    assert in_image == list(index["kept"])


@pytest.mark.slow
def test_a_users_spec_joins_the_pipeline_and_goes_through_a_remote(checkout):
    track, remote = (block for block in blocks("docs/reproducibility.md", "sh") if "mine" in block)
    example = checkout / "specs/examples/moved-goal.yaml"
    example.write_text(
        "{name: a, seeds: 1, agent: {kind: dqn}, env: {kind: ring}, phases: [{name: a, episodes: 1}]}"
    )
    execute("sh", track + remote, checkout, LOKY_MAX_CPU_COUNT="1")

    weights = {path: path.read_bytes() for path in checkout.glob("results/mine/checkpoints/*/*/*")}
    for folder in ("results", ".dvc/cache"):
        shutil.rmtree(checkout / folder)
    execute("sh", remote.splitlines()[-1].replace("push", "pull"), checkout)
    assert (checkout / "results/mine/report.html").exists()
    assert weights
    assert weights == {path: path.read_bytes() for path in weights}
