"""The modules under a user's own Trainer, and the command's live logs."""

import numpy as np
import pandas as pd
import pytest
from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint
from pytorch_lightning.loggers import CSVLogger
from support import assert_same
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import neuro_repro
from neuro_repro.errors import InputError
from neuro_repro.spec.checkpoint import Checkpoint

RING = "env: {kind: ring, side: 3, time_limit: 100}"
SPECS = {
    "dqn": f"agent: {{kind: dqn, batch_size: 8}}\n{RING}\n"
    "phases: [{name: a, episodes: 9}, {name: b, episodes: 2}]",
    "frames": "agent: {kind: dqn, batch_size: 8, replay_size: 30, test_episodes: 1, encoder: []}\n"
    "env: {kind: gymnasium, id: MiniGrid-Empty-5x5-v0, time_limit: 12}\n"
    "phases: [{name: a, episodes: 5}, {name: b, episodes: 2}]",
    "a2c": "agent: {kind: a2c, encoder: [{kind: linear, units: 8}], environments: 2, rollout: 60}\n"
    f"{RING}\nphases: [{{name: a, steps: 600}}, {{name: b, steps: 120}}]",
}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def trainer(folder, **options):
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "log_every_n_steps": 1}
    return Trainer(default_root_dir=folder, accelerator="cpu", **{"max_epochs": -1} | quiet | options)


@pytest.fixture(params=SPECS)
def spec(request, tmp_path):
    (tmp_path / "spec.yaml").write_text(f"name: a\nseeds: 1\n{SPECS[request.param]}")
    return neuro_repro.load_spec(tmp_path / "spec.yaml")


def saved(module, path):
    neuro_repro.save_agent(module, path)
    return Checkpoint.load(path).weights


def test_a_users_trainer_logs_and_reaches_the_commands_weights(spec, tmp_path):
    results, module = neuro_repro.run(spec, tmp_path / "out", jobs=1), None
    for phase in ("a", "b"):
        module = neuro_repro.lightning_module(spec, after=module)
        trainer(tmp_path, logger=CSVLogger(tmp_path, phase)).fit(module)
        assert_same(
            saved(module, tmp_path / "mine"), Checkpoint.load(results.checkpoint(phase=phase)).weights
        )
        logged = pd.read_csv(tmp_path / phase / "version_0/metrics.csv").iloc[-1]
        last = results.log.query("phase == @phase").iloc[-1]
        np.testing.assert_allclose(
            *(row[["step", "value_loss"]].astype(float) for row in (logged, last)), rtol=1e-5
        )
    with pytest.raises(InputError, match="not its last"):
        neuro_repro.lightning_module(spec, after=module)


def test_lightnings_own_checkpoints_and_a_second_fit_resume_to_the_same_bits(spec, tmp_path):
    whole, stopped, resumed = (neuro_repro.lightning_module(spec) for _ in range(3))
    trainer(tmp_path).fit(whole)
    keeper = ModelCheckpoint(tmp_path, every_n_train_steps=1)
    trainer(tmp_path, max_steps=3, callbacks=[keeper]).fit(stopped)
    assert 0 < stopped.remaining() < 1
    trainer(tmp_path).fit(resumed, ckpt_path=keeper.best_model_path, weights_only=True)
    trainer(tmp_path).fit(stopped)
    for module in (stopped, resumed):
        assert_same(saved(module, tmp_path / "then"), saved(whole, tmp_path / "now"))
        assert_same(module.outcomes[0].log, whole.outcomes[0].log)


def test_a_callback_can_stop_it(spec, tmp_path):
    module = neuro_repro.lightning_module(spec)
    trainer(
        tmp_path, limit_train_batches=2, callbacks=[EarlyStopping("score", mode="max", stopping_threshold=-1)]
    ).fit(module)
    assert 0 < module.remaining() < 1


def test_the_command_shows_the_score_logs_it_and_says_why_it_trains_again(command, tmp_path):
    (tmp_path / "spec.yaml").write_text(f"name: a\nseeds: 2\n{SPECS['dqn']}")
    run = "run", tmp_path / "spec.yaml", "--out", tmp_path, "--stage", "train", "--jobs", 1
    assert "; score " in command(*run, "--logger", "tensorboard").stderr
    events = EventAccumulator(str(tmp_path / "logs/default/a/seed-0-and-1-more/version_0")).Reload()
    scores = pd.read_csv(tmp_path / "scores.csv").query("phase == 'a' and episode == 8")
    assert (events.Scalars("score")[-1].step, events.Scalars("score")[-1].value) == pytest.approx(
        (900, scores["score"].mean())
    )

    for folder in tmp_path.glob(".store/cpu-*"):  # as if other code had trained them
        known = folder / "fingerprint.json"
        known.write_text(known.read_text().replace('"kernels/adam.py": "', '"kernels/adam.py": "0'))
        folder.rename(f"{folder}0")
    said = command(*run, "--logger", "csv", "--set", "phases.1.episodes=3").stderr
    assert "Training again, since these have changed: `episodes` in `b`, kernels/adam.py." in said
    assert (
        pd.read_csv(tmp_path / "logs/default/b/seed-0-and-1-more/version_1/metrics.csv")["step"].max() == 300
    )
