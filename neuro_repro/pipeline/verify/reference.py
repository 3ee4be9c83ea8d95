"""What published results are checked against.

No stage writes it: a stage that reran to other bytes would still count as a success for DVC.
"""

import json
import platform
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from neuro_repro.errors import InputError
from neuro_repro.files import file_digest, write_text
from neuro_repro.fingerprint import digest
from neuro_repro.pipeline.publish import AGENTS, PUBLISHED, keyed
from neuro_repro.pipeline.verify.retrain import retrained, spec_path, starts
from neuro_repro.spec.load import load_experiment
from neuro_repro.tables import read_rows
from neuro_repro.workers import Workers

HASHES, NUMBERS = PUBLISHED / "SHA256SUMS", PUBLISHED / "reference.json"
REFERENCE_FORMAT = 2
LIBRARIES = ["torch", "pytorch-lightning", "numpy", "numba", "llvmlite", "scipy", "scikit-learn", "pandas"]
LIBRARIES += ["pybullet", "gymnasium", "pydantic", "safetensors"]
LIBRARIES += ["matplotlib", "pillow", "fonttools", "kiwisolver"]


@dataclass(frozen=True)
class Reference:
    hashes: dict[Path, str]
    environment: dict[str, str]
    claims: dict[str, list[str]]
    starts: dict[str, dict[str, Any]]
    file_counts: dict[str, int]
    specs: dict[str, dict[str, str]]


def hashes_now() -> dict[Path, str]:
    paths = sorted(path for folder in (PUBLISHED, AGENTS) for path in folder.rglob("[!.]*.*"))
    return {path: file_digest(path) for path in paths if path.is_file() and path != NUMBERS}


def claims_now() -> dict[str, list[str]]:
    """Each claim's value and interval, by its spec and panel."""
    return {
        f"{path.parent.name}/{key}": [row["value"], row["low"], row["high"]]
        for path in sorted(PUBLISHED.glob("*/claims.csv"))
        for key, row in keyed(read_rows(path)).items()
    }


def file_counts(paths: Iterable[Path]) -> dict[str, int]:
    """In each spec's folder, and in the two that are published."""
    return Counter(Path(*path.parent.parts[:2]).as_posix() for path in paths)


def spec_digests(name: str) -> dict[str, str]:
    """Of what training and analysis take from a spec. Comments and spelling do not count."""
    experiment = load_experiment(spec_path(name))
    return {"train": digest(experiment.settings), "analyse": digest(experiment.questions)}


def environment_now() -> dict[str, str]:
    found = {
        "Python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "C library": " ".join(platform.libc_ver()),
    }
    with suppress(OSError):
        about = re.findall(
            r"^(?:model name|cpu family|model)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M
        )
        found["CPU family, model and name"] = ", ".join(about[:3])
    installed = {package.name.lower(): package.version for package in distributions()}
    return found | {name: installed.get(name, "missing") for name in LIBRARIES}


def environment_changes(reference: Reference) -> Iterator[str]:
    now = environment_now()
    changed = {name: then for name, then in reference.environment.items() if now.get(name) != then}
    if not changed:
        yield "The environment is the one that the results were made in, so look at the code and the specs."
    for name, then in changed.items():
        yield f"The environment differs in {name}: it was {then}, and here it is {now.get(name)}."


def write_reference(pool: Workers) -> None:
    runs, hashes = list(starts()), hashes_now()
    names = sorted(path.parent.name for path in PUBLISHED.glob("*/claims.csv"))
    numbers = {
        "format": REFERENCE_FORMAT,
        "environment": environment_now(),
        "claims": claims_now(),
        "file_counts": file_counts(hashes),
        "specs": {name: spec_digests(name) for name in names if spec_path(name).exists()},
        "starts": {
            run.label: asdict(result) for run, result in zip(runs, retrained(runs, "cpu", pool), strict=True)
        },
    }
    write_text(NUMBERS, json.dumps(numbers, indent=1) + "\n")
    write_text(HASHES, "".join(f"{sha256}  {path.as_posix()}\n" for path, sha256 in hashes.items()))


def read_reference() -> Reference:
    try:
        lines, numbers = HASHES.read_text(encoding="utf-8").splitlines(), json.loads(NUMBERS.read_bytes())
        hashes = {Path(line[66:]): line[:64] for line in lines}
        return Reference(hashes, *(numbers[field.name] for field in fields(Reference)[1:]))
    except FileNotFoundError as error:
        raise InputError(
            f"{error.filename}: not found. Run verify in the root of a neuro-repro checkout."
        ) from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{HASHES} or {NUMBERS.name} is damaged. Restore both from git.") from None
