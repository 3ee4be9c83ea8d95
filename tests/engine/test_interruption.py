"""A command that is killed resumes to the same bytes, and leaves no process behind."""

import os
import random
import resource
import signal
import sys
import time
from contextlib import suppress

import psutil
import pytest
from support import is_midway, wait_until

from neuro_repro.files import DRAFT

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


def is_empty(group):
    """Of live processes: a container's first process may never collect the dead ones."""

    def is_member(process):
        try:
            return os.getpgid(process.pid) == group and process.status() != psutil.STATUS_ZOMBIE
        except (ProcessLookupError, psutil.NoSuchProcess):
            return False

    return not any(map(is_member, psutil.process_iter()))


@pytest.mark.parametrize(
    ("spec", "stop"),
    [(DQN, signal.SIGINT), (DQN, signal.SIGTERM), pytest.param(DDP, signal.SIGKILL, marks=pytest.mark.slow)],
    ids=["dqn", "worker", "ddp"],
)
def test_stopped_in_the_last_phase(command, tmp_path, spec, stop):
    (tmp_path / "spec.yaml").write_text(spec)
    run = "run", tmp_path / "spec.yaml", "--stage", "train", "--jobs", 1, "--out"
    command(*run, tmp_path / "whole")

    def is_in_last_phase():
        phases = list(tmp_path.glob("stopped/.store/*/0"))
        return len(phases) == spec.count("{name:") and is_midway(tmp_path / "stopped")

    process = command(*run, tmp_path / "stopped", background=True, NEURO_REPRO_SAVE_SECONDS="0.2")
    wait_until(is_in_last_phase)
    if stop == signal.SIGTERM:
        max(psutil.Process(process.pid).children(), key=lambda child: child.cpu_times().user).terminate()
        assert "told to stop" in process.stderr.read()
    else:
        process.send_signal(stop)
    assert process.wait() != 0
    wait_until(lambda: is_empty(process.pid))
    assert is_in_last_phase()
    assert not (tmp_path / "stopped/runs.csv").exists()

    command(*run, tmp_path / "stopped")
    for table in ("runs.csv", "log.csv"):
        assert (tmp_path / "stopped" / table).read_bytes() == (tmp_path / "whole" / table).read_bytes()


ANALYSED = DQN + "analyses: [{kind: learning_curve}, {kind: place_fields}]"


def results(out):
    paths = [path for path in out.glob("[!.]*") for path in [path, *path.rglob("*")] if path.is_file()]
    return {path.relative_to(out): path.read_bytes() for path in paths}


def assert_nothing_wrong(found, whole):
    """A draft is hidden, and the next run removes it."""
    assert all(whole[name] == content for name, content in found.items() if not name.name.startswith(DRAFT))


@pytest.fixture(scope="module")
def reference(tmp_path_factory, command):
    """The start of a command, and the files that it writes undisturbed."""
    folder = tmp_path_factory.mktemp("reference")
    (folder / "spec.yaml").write_text(ANALYSED)
    run = "run", folder / "spec.yaml", "--jobs", 1, "--out"
    command(*run, folder / "out")
    return run, results(folder / "out")


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_disk_that_takes_no_more(command, reference, tmp_path):
    """A limit on the size of files fails a write halfway, as a full disk does."""
    run, whole = reference
    process = command(*run, tmp_path, background=True)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (200_000, 200_000))
    message = process.communicate()[1]
    assert process.returncode == 1
    assert all(words in message for words in ("File too large", str(tmp_path), "the same command resumes"))
    assert "Traceback" not in message
    assert not list(tmp_path.rglob(f"{DRAFT}*"))
    command(*run, tmp_path)
    assert results(tmp_path) == whole


@pytest.mark.slow
def test_killed_at_twenty_random_moments(command, reference, tmp_path):
    """Half of them in training, and half in the later stages. Each is timed from a sign of progress."""
    (run, whole), moments = reference, random.Random(0)

    def newest(pattern):
        with suppress(FileNotFoundError):
            return max((path.stat().st_mtime_ns for path in tmp_path.glob(pattern)), default=0)

    for sign, seconds in [(".store/*/*/*", 0.3)] * 10 + [(".written/train.json", 1.5)] * 10:
        before = newest(sign)
        process = command(*run, tmp_path, background=True, NEURO_REPRO_SAVE_SECONDS="0")
        wait_until(lambda: (newest(sign) or 0) > before or process.poll() is not None)  # noqa: B023
        time.sleep(moments.uniform(0, seconds))
        with suppress(ProcessLookupError):
            moments.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)
        process.wait()
        assert_nothing_wrong(results(tmp_path), whole)
    command(*run, tmp_path)
    assert results(tmp_path) == whole
