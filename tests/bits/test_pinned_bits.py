"""Short runs of both agents against their known hashes, on this CPU and on an emulated Intel one.

If a change is meant to alter the bits, every published result has to be computed again.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from neuro_repro.bits import is_x86

PINNED = {
    "predictive-2b": "b7d4f553ddbc4798d5ce83971deef106ec71f4a9b0d8a7dbd1ea8c5295bdf5e4",
    "towers": "bd8df6f7f32cd1d676cf1c3fd3ed3f5b8827d57d2446d81b40136e538062ece9",
    "towers-quick": "92effb2afa344193662605b8836912b15710769953e7b69487fa2f0562322e4b",
}
PROGRAM = Path(__file__).with_name("short_runs.py")

pytestmark = pytest.mark.skipif(
    not is_x86() or sys.platform != "linux", reason="bits are promised on x86-64 Linux"
)


def hashes(*emulator):
    output = subprocess.run(
        [*emulator, sys.executable, PROGRAM], capture_output=True, text=True, check=True
    ).stdout
    return dict(line.split() for line in output.splitlines())


def test_on_this_cpu():
    assert hashes() == PINNED


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs qemu-user")
def test_on_an_emulated_haswell():
    assert hashes("qemu-x86_64", "-cpu", "Haswell") == PINNED
