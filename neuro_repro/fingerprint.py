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

    return digest(plain(ast.parse(path.read_bytes()))), imported


def _is_docstring(line: Any) -> bool:
    return isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
