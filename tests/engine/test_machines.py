"""Machines with little memory, no writable home, no PyBullet or no AVX2."""

import shutil
import subprocess
import sys

import gymnasium
import pytest
from guides import ROOT, user_environment
from hypothesis import given
from hypothesis import strategies as st

from neuro_repro import bits, load_spec, machine

TINY = """\
name: tiny
seeds: 1
env: {kind: towers, length: 20, max_towers: 2, time_limit: 50}
agent: {kind: a2c, environments: 2, rollout: 8, encoder: [{kind: linear, units: 8}]}
phases: [{name: a, steps: 16}]
analyses: [{kind: behaviour, trials: 3}]
"""


@pytest.fixture
def limit(tmp_path, monkeypatch):
    """A machine with 64 cores and 256 GB, in these control groups."""

    def make(own_groups, files):
        for name, text in ({"own": own_groups} | files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    monkeypatch.setattr(machine, "GROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine.loky, "cpu_count", lambda: 64)
    monkeypatch.setattr(machine.os, "sysconf", lambda _: 506_000)
    return make


@pytest.mark.parametrize(
    ("own_groups", "files", "jobs"),
    [
        ("0::/", {"memory.max": "max"}, 64),
        ("0::/", {"memory.max": 8 << 30}, 4),
        ("0::/", {"memory.max": 1 << 30}, 1),
        ("0::/slurm/job/step", {"slurm/job/memory.max": 6 << 30, "slurm/job/step/memory.max": "max"}, 3),
        ("4:memory:/docker/1f\n3:cpu,cpuacct:/", {"memory/memory.limit_in_bytes": 4 << 30}, 2),
    ],
    ids=["none", "docker", "tiny", "slurm", "version 1"],
)
def test_the_workers_fit_the_memory_limit(limit, own_groups, files, jobs):
    limit(own_groups, files)
    assert machine.default_jobs() == jobs


def test_larger_runs_get_fewer_workers(limit, tmp_path):
    limit("0::/", {"memory.max": 24 << 30})
    (tmp_path / "spec.yaml").write_text(TINY)
    changes = {}, {"memory_gb": 7}, {"agent.ranks": 2}
    assert [load_spec(tmp_path / "spec.yaml", set=own).default_jobs for own in changes] == [12, 3, 6]


@given(st.floats(0.1, 1e4))
def test_there_is_always_a_worker_and_never_more_than_cores(worker_gb):
    assert 1 <= machine.default_jobs(worker_gb) <= machine.loky.cpu_count()


def test_a_home_that_cannot_be_written(command, tmp_path):
    homeless = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"), "/dev/null")
    spec = (
        "{name: a, seeds: 1, agent: {kind: successor}, env: {kind: ring}, phases: [{name: a, episodes: 1}]}"
    )
    (tmp_path / "spec.yaml").write_text(spec)
    result = command("run", "spec.yaml", "--jobs", 1, cwd=tmp_path, TMPDIR=str(tmp_path), **homeless)
    assert "atplotlib" not in result.stderr
    assert (tmp_path / "out/a/report.html").exists()
    assert not list(tmp_path.glob("neuro-repro-*"))


def test_without_pybullet_the_ray_caster_draws_and_the_output_says_so(command, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['pybullet'] = None")
    (tmp_path / "spec.yaml").write_text(TINY)
    without = {"cwd": tmp_path, "PYTHONPATH": f"{tmp_path}:{ROOT}"}
    assert "PyBullet is not installed" in command("run", "spec.yaml", "--jobs", 1, **without).stderr
    assert "PyBullet is not installed" in (tmp_path / "out/tiny/report.html").read_text(encoding="utf-8")
    assert "each in the ray caster" in (tmp_path / "out/tiny/figures/behaviour.json").read_text()
    agent = next(tmp_path.glob("out/tiny/checkpoints/*/*/*"))
    output = command("evaluate", agent, "--episodes", 251, "--jobs", 1, **without).stdout
    assert output.count("PyBullet is not installed") == 1


def test_without_pybullet_gymnasium_gets_the_ray_caster_unless_it_insists(monkeypatch):
    monkeypatch.setattr("neuro_repro.tasks.towers.env.HAS_PYBULLET", False)
    with pytest.warns(UserWarning, match="ray caster"):
        assert gymnasium.make("neuro_repro/Towers-v0").reset(seed=0)[0].shape == (60, 60, 1)
    with pytest.raises(ValueError, match="not installed"):
        gymnasium.make("neuro_repro/Towers-v0", renderer="pybullet")


def test_without_avx2_no_library_is_held_to_it(monkeypatch):
    monkeypatch.setattr(bits.np, "show_config", lambda _: {"SIMD Extensions": {"baseline": ["X86_V2"]}})
    assert not bits.are_bits_promised()
    assert not {"ATEN_CPU_CAPABILITY", "OPENBLAS_CORETYPE", "NPY_ENABLE_CPU_FEATURES"} & {
        *bits.worker_environment()
    }


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("qemu-x86_64") or not bits.are_bits_promised(), reason="needs qemu-user")
def test_a_command_on_an_emulated_cpu_without_avx2(command, tmp_path):
    """qemu does not follow a new process, so the workers are started through it too."""
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nexec qemu-x86_64 -cpu Nehalem {sys.executable} "$@"\n')
    python.chmod(0o755)
    program = f"import sys; sys.executable = {str(python)!r}; from neuro_repro.cli import main; main()"
    spec = "{name: a, seeds: 1, agent: {kind: dqn}, env: {kind: ring}, phases: [{name: a, episodes: 1}]}"
    (tmp_path / "spec.yaml").write_text(spec)
    # Compiling under qemu would take a quarter of an hour, so a first run does that for it.
    nehalem = {"NUMBA_CPU_NAME": "nehalem", "NUMBA_CPU_FEATURES": ""}
    command("run", "spec.yaml", "--out", "first", "--stage", "train", "--jobs", 1, cwd=tmp_path, **nehalem)
    line = [python, "-c", program, "run", "spec.yaml", "--jobs", "1"]
    result = subprocess.run(
        line, cwd=tmp_path, env=user_environment() | nehalem, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert bits.UNPROMISED in result.stderr
    assert (tmp_path / "out/a/report.html").exists()
