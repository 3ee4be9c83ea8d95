"""Digests of code, which say when a stored result is stale. The store and DVC both use them."""

import ast
import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from neuro_repro.bits import PACKAGE
from neuro_repro.files import write_text
from neuro_repro.machine import cache_folder


def fingerprint(modules: Iterable[str]) -> dict[str, str]:
    """A digest for the file of each of these modules, and of all the package's modules that they import."""
    digests: dict[str, str] = {}
    unread = set(modules)
    while unread:
        file = "/".join(unread.pop().split(".")[1:]) + ".py"
        if file not in digests and (PACKAGE / file).is_file():
            digests[file], imported = _read(PACKAGE / file)
            unread.update(imported)
    return dict(sorted(digests.items()))


@cache
def _read(path: Path) -> tuple[str, list[str]]:
    """`_parsed`, kept on disk, since it would take a twentieth of a short command."""
    source = path.read_bytes()
    key = hashlib.sha256(Path(__file__).read_bytes() + source).hexdigest()
    with suppress(OSError, ValueError):
        return tuple(json.loads((cache_folder() / "fingerprints" / key).read_bytes()))
    found = _parsed(source)
    with suppress(OSError):
        write_text(cache_folder() / "fingerprints" / key, json.dumps(found))
    return found


def _parsed(source: bytes) -> tuple[str, list[str]]:
    """The digest of the code without comments, docstrings and layout, and the names that it imports."""
    imported = set[str]()

    def plain(node: Any) -> Any:
        """`ast.dump` and `ast.unparse` vary with Python's version, as do the fields that are empty."""
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith(PACKAGE.name):
            imported.update([str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)])
        if isinstance(node, list):
            return [plain(item) for item in node if not _is_docstring(item)]
        if isinstance(node, ast.AST):
            return type(node).__name__, {
                key: plain(x) for key, x in ast.iter_fields(node) if x not in (None, [])
            }
        return repr(node)

    return digest(plain(ast.parse(source))), sorted(imported)


def _is_docstring(line: Any) -> bool:
    return isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
