"""`neuro-repro` as a user calls it."""

import re
import shutil

import pandas as pd
import pytest
from filelock import FileLock
from safetensors.numpy import save_file

from neuro_repro.errors import InputError
from neuro_repro.files import read_arrays, write_arrays, write_text
from neuro_repro.pipeline.outputs import claim
from neuro_repro.spec.checkpoint import Checkpoint

NAME = "../<script>$x$"
SPEC = f"""\
name: <b>room
seeds: 3
agent: {{kind: dqn, batch_size: 16, learning_rate: 3e-3, target_every: 50}}
env: {{kind: grid, map: "....\\n.G..\\n....\\n...."}}
conditions:
  no: {{}}
  {NAME}:
    agent: {{losses: {{positive: {{weight: 0.01, horizon: 0.5}}, negative: {{weight: 0.1}}}}}}
sweep: {{agent.latent_size: [8, 10]}}
phases:
  - {{name: NA, episodes: 40, checkpoint_every: 20}}
  - {{name: moved, episodes: 5, freeze: [encoder], reset: [value], env: {{map: "....\\n....\\n..G.\\n...."}}}}
analyses:
  - kind: learning_curve
  - kind: transfer
  - {{kind: final_score, phase: NA}}
  - {{kind: similarity, phase: NA, at: all, layer: encoder.pool1}}
  - {{kind: latent_map, phase: NA, seeds_shown: 1}}
claims:
  - panel: 1
    claim: It learns.
    tests:
      - {{analysis: final_score, measure: score, of: no, where: {{agent.latent_size: 1e1}}, expect: above}}
"""


def table(path):
    return pd.read_csv(path, keep_default_na=False)


def files(folder):
    paths = [
        path
        for path in folder.rglob("*")
        if path.is_file() and not path.relative_to(folder).parts[0].startswith(".")
    ]
    return {path.relative_to(folder): path.read_bytes() for path in paths}


@pytest.fixture(scope="module")
def home(tmp_path_factory, command):
    home = tmp_path_factory.mktemp("home")
    (home / "spec.yaml").write_text(SPEC)
    command("run", "spec.yaml", "--out", "out", "--jobs", 2, cwd=home)
    return home


@pytest.fixture
def copy(home, tmp_path):
    return shutil.copytree(home, tmp_path / "copy")


def test_tables(home):
    scores, runs = table(home / "out/scores.csv"), table(home / "out/runs.csv")
    assert list(scores) == [
        "condition",
        "seed",
        "phase",
        "episode",
        "step",
        "score",
        "reward",
        "length",
        "agent.latent_size",
    ]
    assert list(runs) == [
        "condition",
        "seed",
        "phase",
        "updates",
        "env_steps",
        "weights_sha256",
        "agent.latent_size",
    ]
    assert (len(scores), set(scores.condition), set(scores.seed)) == (12 * 45, {"no", NAME}, {0, 1, 2})
    assert runs.weights_sha256.nunique() == 24
    assert (
        scores.query("phase == 'NA' and episode >= 35").score.mean()
        > 0.8
        > 0.4
        > scores.query("episode == 0").score.mean()
    )
    (claim,) = table(home / "out/tables/claims.csv").itertuples()
    expected = scores.query("condition == 'no' and episode >= 35 and `agent.latent_size` == 10").score.mean()
    assert (claim.value, claim.seeds, claim.verdict) == (pytest.approx(expected, abs=1e-5), 3, "reproduced")


def test_the_report_holds_its_figures_and_names_stay_text(home):
    report = (home / "out/report.html").read_text(encoding="utf-8")
    assert report.count("data:image/png") == len(list(home.glob("out/figures/*.pdf"))) == 6
    assert not re.search("<script>|<b>|https?:", report)
    assert "&lt;script&gt;" in report
    assert re.findall("<h2>(.*)</h2>", report) == ["Answers", "Claims", "What differs between conditions"]
    assert {path.name for path in home.iterdir()} == {"out", "spec.yaml"}


def test_every_byte_is_the_same_with_one_job_and_other_settings_around(home, command, tmp_path):
    (tmp_path / "matplotlibrc").write_text("axes.facecolor: red")
    hostile = {
        "OMP_NUM_THREADS": "8",
        "MKL_NUM_THREADS": "8",
        "MKL_CBWR": "AUTO",
        "ATEN_CPU_CAPABILITY": "default",
    }
    command("run", home / "spec.yaml", "--out", "out", "--jobs", 1, cwd=tmp_path, **hostile)
    assert files(tmp_path / "out") == files(home / "out")


def test_finished_work_is_skipped_and_only_our_own_files_are_removed(home, copy, command):
    (copy / "out/figures/mine.txt").write_text("mine")
    result = command(
        "run",
        "spec.yaml",
        "--out",
        "out",
        "--set",
        "seeds=1",
        "--set",
        "claims=[]",
        "--set",
        "analyses=[]",
        cwd=copy,
    )
    assert "already trained" in result.stderr
    assert {path.stem for path in copy.glob("out/figures/*")} == {
        "mine",
        "task",
        "learning_curve",
        "transfer",
    }
    assert not list(copy.glob("out/*/*/seed-1"))
    before = table(home / "out/runs.csv").query("seed == 0").reset_index(drop=True)
    assert table(copy / "out/runs.csv").equals(before)


def test_a_changed_phase_and_a_truncated_file_are_trained_again(home, copy, command):
    for path in copy.glob("out/.store/*/0/20.safetensors"):
        path.write_bytes(path.read_bytes()[:-100])
    command(
        "run",
        "spec.yaml",
        "--out",
        "out",
        "--stage",
        "train",
        "--jobs",
        1,
        "--set",
        "phases.1.agent.discount=0.5",
        cwd=copy,
    )
    before, after = table(home / "out/runs.csv"), table(copy / "out/runs.csv")
    assert ((before.weights_sha256 == after.weights_sha256) == (after.phase == "NA")).all()
    assert all(Checkpoint.load(path).weights for path in copy.glob("out/checkpoints/*/*/*"))
    assert not (copy / "out/report.html").exists()


def test_someone_elses_file_and_a_folder_in_use_are_refused(home, command, tmp_path):
    (tmp_path / "scores.csv").write_text("mine")
    assert "did not write this file" in command("run", home / "spec.yaml", "--out", tmp_path, code=2).stderr
    assert (tmp_path / "scores.csv").read_text() == "mine"
    with FileLock(tmp_path / ".written/lock"):
        assert (
            "another neuro-repro command"
            in command("run", home / "spec.yaml", "--out", tmp_path, code=2).stderr
        )


def test_a_later_stage_refuses_runs_of_other_settings(copy, command):
    result = command(
        "run", "spec.yaml", "--out", "out", "--stage", "analyse", "--set", "seeds=45", cwd=copy, code=2
    )
    assert "holds no runs with this spec's settings" in result.stderr


def test_transfer_compares_conditions_over_the_same_episodes(copy, command):
    command(
        "run",
        "spec.yaml",
        "--out",
        "out",
        "--set",
        "conditions.no.phases.moved.episodes=2",
        "--set",
        "analyses=[{kind: transfer}]",
        "--set",
        "claims=[]",
        cwd=copy,
    )
    seeds, scores = table(copy / "out/tables/seeds/transfer.csv"), table(copy / "out/scores.csv")
    assert seeds.time_to_criterion.max() == 1
    assert seeds.area.mean() == pytest.approx(scores.query("phase == 'moved' and episode < 2").score.mean())


def test_a_bad_spec_exits_2_before_anything_is_written(home, command, tmp_path):
    result = command(
        "run", home / "spec.yaml", "--out", tmp_path / "out", "--set", "phases.1.freez=[]", code=2
    )
    assert "Did you mean `freeze`?" in result.stderr
    assert not (tmp_path / "out").exists()
    assert "missing.yaml: No such file" in command("check", "missing.yaml", home / "spec.yaml", code=2).stderr


def test_check_shows_runs_mazes_and_time_without_torch(home, command):
    result = command("check", home / "spec.yaml", PYTHONPROFILEIMPORTTIME="1")
    assert all(
        words in result.stdout for words in ("12 runs", "  ..G.\n", "freeze encoder", "Estimated time")
    )
    assert "pydantic" in result.stderr
    assert "torch" not in result.stderr


def test_a_diverged_run_is_named(home, command, tmp_path):
    changes = [
        "conditions={}",
        "sweep={}",
        "claims=[]",
        "seeds=1",
        "agent.losses.value.weight=1e38",
        "env.reward=1e6",
    ]
    result = command(
        "run", home / "spec.yaml", "--out", tmp_path, "--jobs", 1, *(f"--set={change}" for change in changes)
    )
    assert "diverged" in result.stderr
    assert "Diverged, and still counted: condition default, seed 0" in (tmp_path / "report.html").read_text(
        encoding="utf-8"
    )


def test_evaluate(home, command, tmp_path):
    (checkpoint,) = home.glob("out/checkpoints/no,*=10/seed-0/NA-39.safetensors")
    command("evaluate", checkpoint, "--episodes", 300, "--out", tmp_path)
    episodes = table(tmp_path / "episodes.csv")
    assert list(episodes.episode) == list(range(300))
    assert (episodes.reward == episodes.success).all()
    assert episodes.success.mean() > 0.5
    assert (
        "not a whole neuro-repro checkpoint"
        in command("evaluate", home / "spec.yaml", "--out", tmp_path, code=2).stderr
    )


def test_foreign_and_newer_checkpoints_are_refused(home, tmp_path):
    weights, about = read_arrays(next(home.glob("out/checkpoints/*/*/*")))
    path = tmp_path / "changed.safetensors"
    for write, words in (
        (lambda: save_file(weights, path), "not a whole"),
        (lambda: write_arrays(path, weights, about | {"format": 3}), "upgrade"),
        (lambda: write_arrays(path, {}, about), "do not fit"),
    ):
        write()
        with pytest.raises(InputError, match=words):
            Checkpoint.load(path)


def test_a_blind_encoder_and_what_differs_are_named_by_check_run_and_the_report(home, command, tmp_path):
    changes = [
        "agent.encoder=[{kind: conv, channels: 2, kernel: 3, stride: 2}]",
        "analyses=[{kind: final_score}]",
        "claims=[]",
    ]
    options = home / "spec.yaml", "--scale", "smoke", *(f"--set={change}" for change in changes)
    (tmp_path / "journal.mplstyle").write_text("savefig.format: svg")
    style = "--style", tmp_path / "journal.mplstyle"
    outputs = (
        command("check", *options).stdout,
        command("run", *options, *style, "--out", tmp_path, "--jobs", 1).stderr,
    )
    for output in (*outputs, (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert all(words in output for words in ("blind to 7 pixels", "weight 0.01, horizon 0.5"))
    assert {path.stem for path in tmp_path.glob("figures/*.svg")} == {"task", "final_score"}


def test_another_commands_folder_loses_nothing(home, command, tmp_path):
    for stage, names in {
        "manifold": ["tables/report.json"],
        "plot": ["report.html", "figures/a.png"],
    }.items():
        claim(tmp_path, stage, names)
        for name in names:
            write_text(tmp_path / name, "theirs")
    before = files(tmp_path)
    assert "did not write this file" in command("run", home / "spec.yaml", "--out", tmp_path, code=2).stderr
    assert files(tmp_path) == before
