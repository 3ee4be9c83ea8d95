"""The image's first process, in a small stand-in for the image."""

import json
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
from guides import ROOT, user_environment
from support import wait_until

PIPELINE = "stages: {slow: {cmd: 'touch started && sleep $PAUSE && touch result', outs: [result]}}"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the image is Linux")


@pytest.fixture
def start(tmp_path):
    image, work = tmp_path / "image", tmp_path / "my folder"
    for name in ("docker/entrypoint.py", ".dvc/config", "specs/towers.yaml", "paper_figures/SHA256SUMS"):
        (image / name).parent.mkdir(parents=True)
        shutil.copy(ROOT / name, image / name)
    (image / "dvc.yaml").write_text(PIPELINE)
    work.mkdir()

    def run(*command, pause=0):
        variables = user_environment() | {"HOME": "/dev/null", "PAUSE": str(pause)}
        line = [sys.executable, image / "docker/entrypoint.py", *command]
        return subprocess.Popen(line, cwd=work, env=variables, stdin=subprocess.DEVNULL)

    return run, work


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_ends_every_process_and_dvc_goes_on(start, stop):
    run, work = start
    container = run("dvc", "repro", pause=600)
    wait_until(lambda: (work / "started").exists() or container.poll())
    time.sleep(0.2)
    processes = psutil.Process(container.pid).children(recursive=True)
    container.send_signal(stop)
    assert container.wait(60) != 0
    assert not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in processes)
    assert run("dvc", "repro").wait() == 0
    assert (work / "result").exists()


def test_a_killed_containers_lock_is_cleared_but_not_a_running_ones(start):
    run, work = start
    other = run("sh", "-c", "touch started && exec sleep 600")
    wait_until((work / "started").exists)
    lock = work / ".dvc/tmp/rwlock"
    lock.parent.mkdir()
    lock.write_text(json.dumps({"write": {"result": {"pid": 1, "cmd": "dvc repro"}}}))
    assert (run("true").wait(), lock.exists()) == (0, True)
    other.terminate()
    assert other.wait() == 128 + signal.SIGINT
    assert run("dvc", "repro").wait() == 0


def test_the_working_folder_gets_the_project_and_keeps_what_it_has(start):
    run, work = start
    (work / "dvc.yaml").write_text("mine")
    assert run("sh", "-c", "exit 7").wait() == 7
    assert (work / "dvc.yaml").read_text() == "mine"
    assert (work / "paper_figures/SHA256SUMS").is_symlink()
    assert (work / "specs/towers.yaml").read_bytes() == (ROOT / "specs/towers.yaml").read_bytes()


def test_the_image_names_its_files_without_wildcards():
    """Docker's older builder does not look for those inside a folder that is left out."""
    wanted = [line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")]
    assert all((ROOT / name).exists() for name in wanted)
    assert {path.relative_to(ROOT).as_posix() for path in ROOT.glob("pipelines/*/dvc.yaml")} <= set(wanted)
