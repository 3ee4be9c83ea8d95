"""A real scheduler with two workers on loopback."""

import os
import re
import signal
import socket
import subprocess
from contextlib import suppress

import psutil
import pytest
from distributed import Client
from guides import blocks, execute, user_environment
from support import is_midway, wait_until

from neuro_repro.errors import InputError
from neuro_repro.training import cluster
from neuro_repro.training.store import Store

SPEC = """\
name: room
seeds: 2
env: {kind: grid, map: "....\\n.G..\\n....\\n...."}
agent: {kind: dqn}
conditions: {a: {}, b: {agent: {discount: 0.8}}}
phases: [{name: learn, episodes: 120}]
"""


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """Started as the guide says. Gives its address, its process, and the rest of the guide's commands."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    *servers, rest = blocks("docs/clusters.md", "sh")[0].replace("8786", str(port)).split("&\n")
    shell = subprocess.Popen(
        ["bash", "-c", " & ".join([*servers, "wait"])],
        cwd=tmp_path_factory.mktemp("dask"),
        env=user_environment() | {"NEURO_REPRO_SAVE_SECONDS": "0.1"},
        start_new_session=True,
        stderr=subprocess.DEVNULL,
    )
    try:
        with Client(f"tcp://127.0.0.1:{port}", timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield f"tcp://127.0.0.1:{port}", psutil.Process(shell.pid), rest
    finally:
        os.killpg(shell.pid, signal.SIGKILL)


def trainers(shell):
    found = []
    for process in shell.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            found += [process] * ("LokyProcess" in " ".join(process.cmdline()))
    return found


@pytest.mark.slow
def test_a_killed_worker_and_ctrl_c_change_no_bit(dask, command, tmp_path):
    address, shell, _ = dask
    (tmp_path / "spec.yaml").write_text(SPEC)
    run = "run", tmp_path / "spec.yaml", "--stage", "train", "--out"
    command(*run, tmp_path / "local", "--jobs", 1)

    process = command(*run, tmp_path / "sent", "--scheduler", address, background=True)
    wait_until(lambda: is_midway(tmp_path / "sent"))
    process.send_signal(signal.SIGINT)
    assert process.wait() != 0
    wait_until(lambda: not trainers(shell))
    assert is_midway(tmp_path / "sent")

    process = command(*run, tmp_path / "sent", "--scheduler", address, background=True)
    wait_until(lambda: trainers(shell))
    trainers(shell)[0].parent().kill()
    assert process.wait() == 0, process.stderr.read()
    for table in ("runs.csv", "log.csv"):
        assert (tmp_path / "sent" / table).read_bytes() == (tmp_path / "local" / table).read_bytes()


def test_a_worker_with_other_code_or_without_the_folder_is_refused(dask, tmp_path, monkeypatch):
    with cluster.cluster(dask[0], Store(tmp_path)) as pool:
        monkeypatch.setattr(cluster, "_fingerprint", lambda: {"torch": "another"})
        with pytest.raises(InputError, match="other code or libraries"):
            pool.map(abs, [(1.5,)])
        (token,) = tmp_path.iterdir()
        token.unlink()
        with pytest.raises(InputError, match="does not see"):
            pool.map(abs, [(1.5,)])


@pytest.mark.slow
def test_the_guide(dask, tmp_path):
    assert "Report: out/cluster" in execute("sh", dask[2], tmp_path)


@pytest.mark.slow
def test_the_slurm_recipe_with_a_stand_in_for_sbatch(tmp_path):
    for name, script in {
        "sbatch": 'bash -c "$(cat "$1")" >/dev/null 2>&1 & echo $!',
        "scancel": "true",
    }.items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{script}\n")
        (tmp_path / name).chmod(0o755)
    execute("sh", "neuro-repro examples", tmp_path)
    recipe = re.sub(r"socket.gethostname\(\)", '"127.0.0.1"', blocks("docs/clusters.md", "python")[0])
    path = os.pathsep.join([str(tmp_path), user_environment()["PATH"]])
    assert "out/slurm/report.html" in execute("python", recipe, tmp_path, PATH=path)
