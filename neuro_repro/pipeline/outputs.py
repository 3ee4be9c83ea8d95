"""An output folder: its lock, and the care that no one else's file is touched."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from neuro_repro.errors import InputError
from neuro_repro.files import DRAFT, write_text

LEDGERS, CONTENTS, CHARTS = ".written", "tables/report.json", "tables/charts"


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


def plotted_files(names: list[str], *formats: str) -> list[str]:
    files = [
        f"figures/{name}.{suffix}" for name in names for suffix in {"png", "pdf", "csv", "json", *formats}
    ]
    return [*files, "report.html"]
