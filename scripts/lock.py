"""Rewrites requirements.lock from pyproject.toml. Use it through `make lock`, on x86-64 Linux.

Present versions are kept; to upgrade a package, delete its entry first. Each hash is that of the file which
pip picks here, so point pip at PyTorch's CPU index.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile

LOCK = Path("requirements.lock")
HEADING = (
    "# Every package, for Python 3.11, with the hash of its file for x86-64 Linux. `make lock` rewrites it.\n"
)

with NamedTemporaryFile("w") as pins:
    print(*re.findall(r"^[a-z]\S*", LOCK.read_text(), re.MULTILINE), sep="\n", file=pins, flush=True)
    command = [
        "install",
        "--quiet",
        "--dry-run",
        "--ignore-installed",
        "--report",
        "-",
        "--constraint",
        pins.name,
    ]
    report = subprocess.check_output([sys.executable, "-m", "pip", *command, "setuptools", ".[pipeline,dev]"])

entries = []
for package in json.loads(report)["install"]:
    if archive := package["download_info"].get("archive_info"):
        name, version = package["metadata"]["name"], package["metadata"]["version"]
        if name == "torch" and not version.endswith("+cpu"):
            sys.exit(f"pip chose torch {version}, which is not the CPU build.")
        pin = f"{re.sub(r'[_.]', '-', name).lower()}=={version.removesuffix('+cpu')}"
        entries.append(f"{pin} --hash=sha256:{archive['hashes']['sha256']}\n")
LOCK.write_text(HEADING + "".join(sorted(entries)))
