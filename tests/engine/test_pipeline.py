"""An edit makes the stages that it affects stale, and no earlier one."""

import re
import shutil

import pytest
import yaml
from dvc.repo import Repo
from guides import ROOT, blocks, execute

from neuro_repro import bits
from neuro_repro.stages.pipeline import plan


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


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        ("agents/dqn/losses.py", {"train@predictive-4efg", "record@predictive-4efg"}),
        ("envs/towers/scene.py", {"train@towers-quick", "record@towers-quick", "analyse@towers-quick"}),
        ("analysis/geometry.py", {"analyse@predictive-4efg", "analyse@towers-quick"}),
        ("figures/style.py", {"plot@predictive-4efg", "plot@towers-quick"}),
        ("spec/explain.py", {"plan@predictive-4efg", "plan@towers-quick"}),
    ],
)
def test_an_edit_of_the_code_reaches_only_its_stages(checkout, monkeypatch, file, stages):
    with Repo(checkout) as repo:
        watched = [
            s for s in repo.index.stages if s.name.partition("@")[2] in ("predictive-4efg", "towers-quick")
        ]
        edited = checkout / "neuro_repro" / file
        assert {s.name for s in watched if any(edited.is_relative_to(d.fs_path) for d in s.deps)} == stages

    monkeypatch.setattr(bits, "PACKAGE", checkout / "neuro_repro")
    before = bits.source_digest.__wrapped__(*bits.TRAINING_CODE)
    edited.write_text("# edited")
    assert (bits.source_digest.__wrapped__(*bits.TRAINING_CODE) != before) == file.startswith(
        ("agents", "envs")
    )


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


def test_every_spec_of_the_papers_is_in_a_pipeline():
    def stages(folder):
        return yaml.safe_load((ROOT / folder / "dvc.yaml").read_text())["stages"]

    specs = {path.stem for start in ("predictive-", "towers") for path in ROOT.glob(f"specs/{start}*.yaml")}
    index = yaml.safe_load((ROOT / "pipelines/index.yaml").read_text())
    published = index["published"] + index["kept"]
    assert specs - set(published) == {"predictive-weights"}
    # The image holds the results that it does not regenerate, and no others.
    in_image = re.findall(r"^!paper_figures/([a-z][\w-]+)$", (ROOT / ".dockerignore").read_text(), re.M)
    assert in_image == index["kept"]
    assert set(stages(".")["claims"]["deps"]) > {f"paper_figures/{name}" for name in published}
    assert set(stages("pipelines/paper")["paper"]["foreach"]) == specs
    smoke = {name for out in stages("pipelines/smoke")["smoke"]["outs"] for name in out}
    assert smoke == {f"paper_figures/{name}" for name in [*specs, "towers-recipes", "predictive-pages"]}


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
