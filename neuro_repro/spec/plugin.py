"""A user's Python file, and what settings keep of the things that it defines.

Settings name the file by its hash. Its code comes only from a file that the user has named, and travels
to the workers beside the settings, never inside a stored file.
"""

import hashlib
import linecache
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium
from pydantic import PrivateAttr
from pydantic.alias_generators import to_snake

from neuro_repro.errors import InputError
from neuro_repro.files import read_small
from neuro_repro.spec.base import Mistake, Settings

MAX_BYTES = 1_000_000


class Plugin(Settings):
    name: str
    sha256: str
    _source: bytes | None = PrivateAttr(None)

    @classmethod
    def read(cls, path: Path) -> "Plugin":
        source = read_small(path, MAX_BYTES, "a Python plug-in")
        plugin = cls(name=path.name, sha256=hashlib.sha256(source).hexdigest())
        plugin._source = source
        return plugin

    def model_post_init(self, named: Any) -> None:
        """A checkpoint is validated with the plug-in that the user named as its context."""
        if isinstance(named, Plugin) and named.sha256 == self.sha256:
            self._source = named._source

    def _ran(self) -> tuple[ModuleType, dict[str, Any]]:
        if self._source is None:
            raise InputError(
                f"This agent needs the code in {self.name}, which a checkpoint does not hold. Name that "
                f"file, as it was in training (SHA-256 {self.sha256[:12]}...), with --plugin."
            )
        with blamed(self.name):
            return _run(self.name, self.sha256, self._source)

    def classes(self) -> dict[str, Any]:
        """Runs the file. Its `RewardPrediction` is called `reward_prediction` in a spec."""
        module, _ = self._ran()
        return {
            to_snake(name): value
            for name, value in vars(module).items()
            if isinstance(value, type) and value.__module__ == module.__name__ and not name.startswith("_")
        }

    def register(self) -> list[str]:
        """Makes Gymnasium's ids mean what this file says, whatever file ran since. Returns those ids."""
        _, registered = self._ran()
        gymnasium.registry.update(registered)
        return list(registered)


@contextmanager
def blamed(name: str) -> Iterator[None]:
    """Words an error in code that a user brought as a mistake in the input, with its line in that file."""
    try:
        yield
    except (InputError, Mistake):
        raise
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == name
        ]
        where = f"{name}, line {lines[-1]}" if lines else name
        raise InputError(f"{where}: {type(error).__name__}: {error}") from error


@cache
def _run(name: str, sha256: str, source: bytes) -> tuple[ModuleType, dict[str, Any]]:
    """The module, and what it put in Gymnasium's registry."""
    before = dict(gymnasium.registry)
    module = ModuleType(f"neuro_repro_plugin_{sha256[:16]}")
    # pydantic, numba and tracebacks look for the module and its lines.
    module.__file__, sys.modules[module.__name__] = name, module
    linecache.cache[name] = len(source), None, source.decode(errors="replace").splitlines(True), name
    exec(compile(source, name, "exec"), vars(module))
    return module, {id: env for id, env in gymnasium.registry.items() if env is not before.get(id)}


class Part(Settings):
    """One of a plug-in's classes, with its options."""

    plugin: Plugin
    name: str
    options: dict[str, Any]

    def build(self) -> Any:
        return self.plugin.classes()[self.name].model_validate(self.options)
