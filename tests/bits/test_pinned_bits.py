"""Short runs of both agents against their known hashes, on this CPU and on an emulated Intel one.

If a change is meant to alter the bits, every published result has to be computed again.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from neuro_repro.bits import are_bits_promised

PINNED = {
    "predictive-2b": "3ff9ad7e71219f603160d492f8cfb8b1c228159a5a93f9cd8da62ea31d6c1d10",
    "towers": "ea69e6fce8bfe6608dee3c22f85babc0445dd00e7c376265e8cad3c668fdc55d",
    "towers-quick": "92effb2afa344193662605b8836912b15710769953e7b69487fa2f0562322e4b",
    "examples/minigrid-dqn": "7158790c2b5f1c1a8a9340e66a2fea45e1b5907af5a1ecd2599510f4c9db6b5d",
    "examples/minigrid-a2c": "a3bd64ba05d7d6954a75f3b446505d64a7e8a1983e0b3d50c0dfb5e06e6951be",
}
PROGRAM = Path(__file__).with_name("short_runs.py")

pytestmark = pytest.mark.skipif(not are_bits_promised(), reason="bits are promised on x86-64 Linux")


def hashes(*emulator):
    output = subprocess.run(
        [*emulator, sys.executable, PROGRAM], capture_output=True, text=True, check=True
    ).stdout
    return dict(line.split() for line in output.splitlines())


def test_on_this_cpu():
    assert hashes() == PINNED


@pytest.mark.slow
def test_with_the_kernels_held_to_avx2(monkeypatch):
    monkeypatch.setenv("NUMBA_CPU_NAME", "haswell")
    monkeypatch.setenv("NUMBA_CPU_FEATURES", "")
    assert hashes() == PINNED


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs qemu-user")
def test_on_an_emulated_haswell():
    assert hashes("qemu-x86_64", "-cpu", "Haswell") == PINNED
