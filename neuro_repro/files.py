"""Writing files so that a crash never leaves half of one, and the format of stored arrays."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from safetensors import safe_open
from safetensors.numpy import save

from neuro_repro.errors import InputError

Array = npt.NDArray[Any]
Arrays = dict[str, Array]
DRAFT = ".neuro-repro-draft-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write, which takes the place of `path` once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{DRAFT}{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        if error.errno and DRAFT in str(error.filename or DRAFT):  # A full disk names no file.
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


def read_small(path: Path, most: int, what: str) -> bytes:
    """A file that a user wrote. A wrong, huge one is refused without being read."""
    try:
        with path.open("rb") as file:
            content = file.read(most + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of {what}.") from None
    if len(content) > most:
        raise InputError(f"{path}: {what} may have at most {most:,} bytes. Is this the right file?")
    return content


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(text.encode())


def copy_file(source: Path, target: Path) -> None:
    with replacing(target) as draft:
        shutil.copyfile(source, draft)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_arrays(path: Path, arrays: Arrays, about: dict[str, Any]) -> None:
    # safetensors copies memory as it lies, and orders several metadata keys at random.
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with replacing(path) as draft:
        draft.write_bytes(save(contiguous, {"neuro_repro": json.dumps(about, sort_keys=True)}))


def read_arrays(path: Path, prefix: str = "") -> tuple[Arrays, dict[str, Any]]:
    """The arrays whose names start with `prefix`, named without it, and what was written about them."""
    with safe_open(path, "numpy") as file:
        names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
        about = json.loads((file.metadata() or {}).get("neuro_repro", "{}"))
        return {name.removeprefix(prefix): file.get_tensor(name) for name in names}, about


def check_format(path: str | Path, version: int, newest: int) -> None:
    if version > newest:
        raise InputError(f"{path}: written in format {version}, by a newer version; upgrade neuro-repro.")
