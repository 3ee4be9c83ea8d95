"""A command that is killed resumes to the same bytes, and leaves no process behind."""

import os
import signal
import time

import psutil
import pytest

from neuro_repro.training.store import Entry

DQN = """\
name: dqn
seeds: 2
env: {kind: grid, map: "....\\n.G..\\n....\\n...."}
agent: {kind: dqn, epsilon: 0.9, losses: {negative: {weight: 1}}}
phases: [{name: a, episodes: 10}, {name: b, episodes: 200, reset: [value]}]
"""
DDP = """\
name: ddp
seeds: 1
env: {kind: towers, length: 20, max_towers: 2, time_limit: 50}
agent: {kind: a2c, ranks: 2, environments: 4, rollout: 32, standardise: 0.1,
        encoder: [{kind: linear, units: 8}]}
phases: [{name: b, steps: 8000}]
"""


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_empty(group):
    """Of live processes: a container's first process may never collect the dead ones."""

    def is_member(process):
        try:
            return os.getpgid(process.pid) == group and process.status() != psutil.STATUS_ZOMBIE
        except (ProcessLookupError, psutil.NoSuchProcess):
            return False

    return not any(map(is_member, psutil.process_iter()))


@pytest.mark.parametrize(("spec", "stop"), [(DQN, signal.SIGINT), (DDP, signal.SIGKILL)], ids=["dqn", "ddp"])
def test_stopped_in_the_last_phase(command, tmp_path, spec, stop):
    (tmp_path / "spec.yaml").write_text(spec)
    run = "run", tmp_path / "spec.yaml", "--stage", "train", "--jobs", 1, "--out"
    command(*run, tmp_path / "whole")

    def is_midway():
        entries = [Entry(path) for path in tmp_path.glob("stopped/.store/*/0")]
        return len(entries) == spec.count("{name:") and any(
            e.about() and not e.is_finished() for e in entries
        )

    process = command(*run, tmp_path / "stopped", background=True, NEURO_REPRO_SAVE_SECONDS="0.2")
    wait_until(is_midway)
    process.send_signal(stop)
    assert process.wait() != 0
    wait_until(lambda: is_empty(process.pid))
    assert is_midway()
    assert not (tmp_path / "stopped/runs.csv").exists()

    command(*run, tmp_path / "stopped")
    for table in ("runs.csv", "log.csv"):
        assert (tmp_path / "stopped" / table).read_bytes() == (tmp_path / "whole" / table).read_bytes()
