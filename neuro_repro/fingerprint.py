"""Digests of code, which say when a stored result is stale. The store and DVC both use them."""

import ast
import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from neuro_repro.bits import PACKAGE


def fingerprint(modules: Iterable[str]) -> dict[str, str]:
    """A digest for the file of each of these modules, and of all the package's modules that they import."""
    digests: dict[str, str] = {}
    unread = set(modules)
    while unread:
        file = "/".join(unread.pop().split(".")[1:]) + ".py"
        if file not in digests and (PACKAGE / file).is_file():
            digests[file], imported = _read(PACKAGE / file)
            unread |= imported
    return dict(sorted(digests.items()))


@cache
def _read(path: Path) -> tuple[str, set[str]]:
    """The digest of the code without comments, docstrings and layout, and the names that it imports."""
    tree, imported = ast.parse(path.read_bytes()), set()
    blocks: list[Any] = [tree]
    for block in blocks:  # It grows as nested ones are found.
        if isinstance(block, ast.ImportFrom) and str(block.module).startswith(PACKAGE.name):
            imported |= {str(block.module), *(f"{block.module}.{alias.name}" for alias in block.names)}
        if hasattr(block, "body"):
            block.body = [line for line in block.body if not _is_docstring(line)]
        blocks += [
            inner
            for part in ("body", "orelse", "handlers", "finalbody")
            for inner in getattr(block, part, ())
        ]
    return digest(ast.unparse(tree)), imported


def _is_docstring(line: ast.stmt) -> bool:
    return isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
