"""The one registry of agents, tasks and analyses. A kind is a class, in the package or in a plug-in.

A built-in kind is found by its place, such as tasks/ring/task.py, and imported when a spec first names it.
"""

import inspect
from contextlib import AbstractContextManager, nullcontext
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from typing import Any, ClassVar, Self

from pydantic import PrivateAttr, SerializationInfo, ValidationInfo
from pydantic.alias_generators import to_snake
from pydantic_core import PydanticKnownError, core_schema

from neuro_repro.bits import PACKAGE
from neuro_repro.spec.base import Mistake, Settings, suggest
from neuro_repro.spec.document import Mapping
from neuro_repro.spec.plugin import Plugin, blamed, classes_in


class Kind(Settings):
    kind: ClassVar[str]  # its name in a spec: TMaze is `t_maze`
    home: ClassVar[str]  # the files of its family's built-in kinds
    _plugin: Plugin | None = PrivateAttr(None)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.kind = vars(cls).get("kind") or to_snake(cls.__name__)

    @classmethod
    @cache
    def built_in(cls) -> dict[str, str]:
        """The module of each of the family's kinds."""
        paths = [path.relative_to(PACKAGE).with_suffix("").parts for path in sorted(PACKAGE.glob(cls.home))]
        return {parts[1]: ".".join([PACKAGE.name, *parts]) for parts in paths}

    @classmethod
    def among(cls, classes: dict[str, Any]) -> dict[str, type[Self]]:
        return {own.kind: own for own in classes.values() if issubclass(own, Kind) and own.home == cls.home}

    @classmethod
    def named(cls, name: object, plugin: Plugin | None = None) -> type[Self]:
        if module := cls.built_in().get(str(name)):
            return cls.among(classes_in(import_module(module)))[str(name)]
        own = cls.among(plugin.classes() if plugin else {})
        if str(name) not in own:
            raise Mistake(f"unknown kind {name!r}. {suggest(name, [*cls.built_in(), *own])}", "kind")
        return own[str(name)]

    @classmethod
    def read(cls, block: Any, info: ValidationInfo) -> Any:
        """From a block of a spec or a checkpoint. The context is the plug-in that the user named."""
        if isinstance(block, cls):
            return block
        if not isinstance(block, dict):
            raise PydanticKnownError("dict_type")
        if "kind" not in block:
            stray = get_close_matches("kind", list(block), 1)
            raise Mistake(f"`kind` is missing; add it. {suggest('', cls.built_in())}", *stray)
        options, plugin = {key: block[key] for key in block if key != "kind"}, info.context
        if "plugin_code" in options:
            plugin = Plugin.model_validate(options.pop("plugin_code"), context=plugin)
        kind = cls.named(block["kind"], plugin)
        if isinstance(block, Mapping):
            block.model = kind
        settings = kind.model_validate(options, context=plugin)
        settings._plugin = None if kind.kind in cls.built_in() else plugin
        return settings.resolved(plugin)

    def resolved(self, plugin: Plugin | None) -> "Kind":
        """Completed with what a spec does not say, such as the size of a Gymnasium task's images."""
        return self

    def stored(self, info: SerializationInfo) -> dict[str, Any]:
        fields = self.model_dump(
            mode=info.mode, exclude_defaults=info.exclude_defaults, by_alias=True, round_trip=True
        )
        code = {"plugin_code": self._plugin.model_dump()} if self._plugin else {}
        return {"kind": self.kind, **fields, **code}

    def as_written(self) -> dict[str, Any]:
        """As a spec would say it."""
        fields = self.model_dump(mode="json", exclude_defaults=True, by_alias=True, round_trip=True)
        return {"kind": self.kind, **fields}

    def modules(self) -> list[str]:
        """The package's modules that its code starts from."""
        return [own.__module__ for own in type(self).__mro__ if own.__module__.startswith(f"{PACKAGE.name}.")]

    def blamed(self) -> AbstractContextManager[None]:
        """Wraps calls of its code, so that a plug-in's error names its line."""
        return blamed(self._plugin.name) if self._plugin else nullcontext()

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Pickles it with its plug-in, so that a worker can load the class."""
        if self._plugin:
            return _blank, (self._plugin, to_snake(type(self).__name__)), self.__getstate__()
        return super().__reduce_ex__(protocol)


def _blank(plugin: Plugin, name: str) -> Any:
    return object.__new__(plugin.classes()[name])


class AnyKind:
    """Marks a field that takes any kind of its family: `Annotated[Task, AnyKind()]`."""

    def __get_pydantic_core_schema__(self, family: type[Kind], _: Any) -> Any:
        self.home = family.home
        serialization = core_schema.plain_serializer_function_ser_schema(Kind.stored, info_arg=True)
        return core_schema.with_info_plain_validator_function(family.read, serialization=serialization)

    def __get_pydantic_json_schema__(self, *_: Any) -> dict[str, str]:
        return {"family": self.home}  # `spec_schema` fills its kinds in.


def check_classes(plugin: Plugin) -> None:
    """Of those that a spec can name: kinds and losses."""
    for name, own in plugin.classes().items():
        if issubclass(own, Settings) and hasattr(own, "built_in"):
            about = f"{plugin.name}: the class {own.__name__}"
            if name in own.built_in():
                raise Mistake(f"{about} would be called `{name}`, which is taken; rename it")
            if inspect.isabstract(own):
                raise Mistake(f"{about} lacks the method `{min(own.__abstractmethods__)}`; add it")
