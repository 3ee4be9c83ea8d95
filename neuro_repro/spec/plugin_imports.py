"""The modules beside a plug-in that it imports. They are hashed with it, and run from what was read then."""

import ast
import builtins
import linecache
import re
import sys
from collections.abc import Iterator
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from neuro_repro.errors import InputError
from neuro_repro.files import read_small

MAX_BYTES = 1_000_000
ENTRY_POINT = re.compile(r"([\w.]+):\w+")  # as in gymnasium.register


def read_helpers(plugin: Path, source: bytes) -> dict[str, bytes]:
    """By their paths from the plug-in's folder. A package is taken whole."""
    folder, helpers, unread = plugin.parent, dict[str, bytes](), [source]
    seen = {plugin.stem, "neuro_repro", *sys.stdlib_module_names}
    while unread:
        for name in sorted(set(_imported(unread.pop())) - seen):
            seen.add(name)
            for path in _files(folder, name):
                unread.append(read_small(path, MAX_BYTES, "a plug-in's module"))
                helpers[path.relative_to(folder).as_posix()] = unread[-1]
                if sum(map(len, helpers.values())) > 10 * MAX_BYTES:
                    raise InputError(f"{plugin}: the modules beside it that it imports exceed 10 MB.")
    return dict(sorted(helpers.items()))


def _imported(source: bytes) -> Iterator[str]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return  # Running it reports this, with its line.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (
                [node.module.partition(".")[0]] if node.module else (alias.name for alias in node.names)
            )
        elif isinstance(node, ast.Constant) and (entry := ENTRY_POINT.fullmatch(str(node.value))):
            yield entry[1].partition(".")[0]


def _files(folder: Path, name: str) -> list[Path]:
    if not name:
        return []
    if (folder / name / "__init__.py").is_file():
        return sorted((folder / name).rglob("*.py"))
    if (folder / f"{name}.py").is_file():
        return [folder / f"{name}.py"]
    # As in Python, a bare folder yields to an installed package.
    installed = PathFinder.find_spec(name)
    return [] if installed and installed.origin else sorted((folder / name).rglob("*.py"))


class Importer(MetaPathFinder, Loader):
    """Runs a plug-in as `package`, with its helpers inside. So two versions of one never meet."""

    def __init__(self, package: str, folder: Path, helpers: dict[str, bytes]) -> None:
        self._package, self._folder, self._helpers = package, folder, helpers
        self._names = {path.removesuffix(".py").partition("/")[0] for path in helpers}
        if helpers:
            sys.meta_path.insert(0, self)

    def qualified(self, name: str) -> str:
        """A module's or an entry point's name, as it is imported."""
        return f"{self._package}.{name}" if re.split("[.:]", name)[0] in self._names else name

    def execute(self, module: ModuleType, file: str, source: bytes) -> None:
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        linecache.cache[file] = len(source), None, source.decode(errors="replace").splitlines(True), file
        exec(compile(source, file, "exec"), vars(module))

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        if level or self.qualified(name) == name:
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(self.qualified(name), globals, locals, fromlist)
        return module if fromlist else sys.modules[self.qualified(name.partition(".")[0])]

    def find_spec(self, fullname: str, *_: Any, **__: Any) -> ModuleSpec | None:
        package, _dot, inner = fullname.partition(".")
        stem = inner.replace(".", "/")
        if package != self._package:
            return None
        if any(path.startswith(f"{stem}/") for path in self._helpers):
            spec = ModuleSpec(fullname, self, origin=f"{stem}/__init__.py")
            spec.submodule_search_locations = [str(self._folder / stem)]
            return spec
        return ModuleSpec(fullname, self, origin=f"{stem}.py") if f"{stem}.py" in self._helpers else None

    def exec_module(self, module: Any) -> None:
        path = module.__spec__.origin
        module.__file__ = str(self._folder / path)
        self.execute(module, module.__file__, self._helpers.get(path, b""))
