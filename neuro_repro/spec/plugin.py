"""A user's Python file, and what settings keep of the things that it defines.

Settings name the file by its hash. Its code comes only from a file that the user has named, and travels
to the workers beside the settings, never inside a stored file.
"""

import hashlib
import sys
import traceback
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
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
from neuro_repro.spec.plugin_imports import MAX_BYTES, Importer, read_helpers


@dataclass(frozen=True)
class Code:
    source: bytes = field(compare=False)
    helpers: dict[str, bytes] = field(compare=False)
    folder: Path = field(compare=False)
    # Each reading runs anew, even in a notebook's old workers, since the code may load files of its own.
    package: str = field(default_factory=lambda: f"neuro_repro_plugin_{uuid.uuid4().hex}")


class Plugin(Settings):
    name: str
    sha256: str
    _code: Code | None = PrivateAttr(None)

    @classmethod
    def read(cls, path: Path) -> "Plugin":
        source = read_small(path, MAX_BYTES, "a Python plug-in")
        code = Code(source, read_helpers(path, source), path.parent.absolute())
        digest = hashlib.sha256(source)
        for name, helper in code.helpers.items():
            digest.update(b"\0".join([b"", name.encode(), helper]))
        plugin = cls(name=path.name, sha256=digest.hexdigest())
        plugin._code = code
        return plugin

    def model_post_init(self, named: Any) -> None:
        """A checkpoint is validated with the plug-in that the user named as its context.

        One of format 1 has the hash of the file without its helpers.
        """
        code = named._code if isinstance(named, Plugin) else None
        if code and self.sha256 in (named.sha256, hashlib.sha256(code.source).hexdigest()):
            self._code = code

    def _ran(self) -> tuple[ModuleType, dict[str, Any]]:
        if self._code is None:
            raise InputError(
                f"This agent needs the code in {self.name}, which a checkpoint does not hold. Name that "
                f"file with --plugin, as it and its own modules were in training "
                f"(SHA-256 {self.sha256[:12]}...)."
            )
        with blamed(self.name):
            return _run(self.name, self._code)

    def classes(self) -> dict[str, Any]:
        """Runs the file. Its `RewardPrediction` is called `reward_prediction` in a spec."""
        return classes_in(self._ran()[0])

    def register(self) -> list[str]:
        """Makes Gymnasium's ids mean what this file says, whatever file ran since. Returns those ids."""
        _, registered = self._ran()
        gymnasium.registry.update(registered)
        return list(registered)


def classes_in(module: ModuleType) -> dict[str, Any]:
    return {
        to_snake(name): value
        for name, value in vars(module).items()
        if isinstance(value, type) and value.__module__ == module.__name__ and not name.startswith("_")
    }


@contextmanager
def blamed(name: str) -> Iterator[None]:
    """Words an error in code that a user brought as a mistake in the input, with its line in that file."""
    try:
        yield
    except (InputError, Mistake):
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == name]
        where = f"{name}, line {lines[-1]}" if lines else name
        raise InputError(f"{where}: {type(error).__name__}: {error}") from error


@cache
def _run(name: str, code: Code) -> tuple[ModuleType, dict[str, Any]]:
    """The module, and what it put in Gymnasium's registry."""
    before, importer = dict(gymnasium.registry), Importer(code.package, code.folder, code.helpers)
    # pydantic and numba look for the module.
    module = sys.modules[code.package] = ModuleType(code.package)
    module.__path__, module.__file__ = [], str(code.folder / name)
    importer.execute(module, name, code.source)
    registered = {id: env for id, env in gymnasium.registry.items() if env is not before.get(id)}
    for env in registered.values():
        if isinstance(env.entry_point, str):
            env.entry_point = importer.qualified(env.entry_point)
    return module, registered


class Part(Settings):
    """One of a plug-in's classes, with its options."""

    plugin: Plugin
    name: str
    options: dict[str, Any]

    @classmethod
    def of(cls, plugin: Plugin, own: Settings) -> "Part":
        options = own.model_dump(mode="json", by_alias=True, round_trip=True)
        return cls(plugin=plugin, name=to_snake(type(own).__name__), options=options)

    def build(self) -> Any:
        return self.plugin.classes()[self.name].model_validate(self.options)
