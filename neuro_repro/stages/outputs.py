"""An output folder: where things lie in it, and the care that no one else's file is touched."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from neuro_repro.errors import InputError
from neuro_repro.files import DRAFT, replacing, write_text
from neuro_repro.spec.experiment import Variant, slug
from neuro_repro.spec.phase import Phase

LEDGERS = ".written"


def checkpoint_name(variant: Variant, seed: int, phase: Phase, number: int) -> str:
    return f"checkpoints/{variant.folder(seed)}/{slug(phase.name)}-{number}.safetensors"


def recording_name(variant: Variant, seed: int, phase: Phase, number: int, layer: str) -> str:
    return f"recordings/{variant.folder(seed)}/{slug(phase.name)}-{number}-{layer}.npz"


@contextmanager
def locked(out: Path) -> Iterator[None]:
    try:
        (out / LEDGERS).mkdir(parents=True, exist_ok=True)
        lock = FileLock(out / LEDGERS / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"{out}: another neuro-repro command is writing here. Wait, or choose another --out."
        ) from None
    except OSError as error:
        raise InputError(
            f"{out}: cannot be used as a folder ({error.strerror}). Choose another --out."
        ) from None
    with lock:
        yield


def _written(out: Path, stage: str) -> set[str]:
    ledger = out / LEDGERS / f"{stage}.json"
    names = json.loads(ledger.read_bytes()) if ledger.exists() else []
    return {name for name in names if not Path(name).is_absolute() and ".." not in Path(name).parts}


def check_free(out: Path, stage: str, names: Iterable[str]) -> None:
    for name in sorted(set(names) - _written(out, stage)):
        if (out / name).exists():
            raise InputError(
                f"{out / name}: this command did not write this file and would replace it. "
                "Move it, or choose another --out."
            )


def claim(out: Path, stage: str, names: Iterable[str]) -> None:
    """Removes what `stage` wrote before, so that nothing stale is left, and notes what it will write now."""
    names = sorted(names)
    check_free(out, stage, names)
    before = _written(out, stage)
    for name in before:
        (out / name).unlink(missing_ok=True)
    for parent in {(out / name).parent for name in before}:
        for draft in parent.glob(f"{DRAFT}*"):  # of a command that was killed
            draft.unlink()
    for folder in sorted({parent for name in before for parent in Path(name).parents[:-1]}, reverse=True):
        with suppress(OSError):  # It holds other files.
            (out / folder).rmdir()
    write_text(out / LEDGERS / f"{stage}.json", json.dumps(names))


def write_files(out: Path, stage: str, files: Mapping[str, str]) -> None:
    claim(out, stage, files)
    for name, text in files.items():
        write_text(out / name, text)


@contextmanager
def table_writer(path: Path, columns: Sequence[str]) -> Iterator["csv.DictWriter[str]"]:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        yield writer


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    with table_writer(path, columns) as writer:
        writer.writerows(rows)


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
