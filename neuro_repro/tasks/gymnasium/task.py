"""Any Gymnasium environment with images and discrete actions."""

import importlib
from abc import abstractmethod
from contextlib import AbstractContextManager, redirect_stdout, suppress
from difflib import get_close_matches
from typing import Any, Literal, Self

import gymnasium
from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from neuro_repro.errors import InputError
from neuro_repro.spec.base import Mistake
from neuro_repro.spec.kinds import Kind
from neuro_repro.spec.plugin import Part, Plugin, blamed
from neuro_repro.spec.task import Env, Task, TimeLimit
from neuro_repro.tasks.gymnasium.env import ImageEnv
from neuro_repro.tasks.gymnasium.interface import Interface, examine
from neuro_repro.tasks.gymnasium.scores import check_scorable

# Only these are imported for an id. Gymnasium's own `module:id` would let any file run any module.
PACKAGES = {"MiniGrid-": "minigrid", "BabyAI-": "minigrid", "ALE/": "ale_py"}


class _ImageOptions(Kind):
    home = Task.home

    image_key: str | None = None
    """If observations are dicts, the entry that holds the image. The default is the only image."""
    channels_axis: Literal["first", "last"] | None = None
    """Where an image has its channels. The default is the shorter of those two axes."""
    white: float | None = Field(None, gt=0)
    """Pixels are divided by this. The default is the bound that the observation space gives, or 1 if it has
    none; for Minigrid's codes it is 10."""
    time_limit: TimeLimit = 1000
    """Steps after which an episode is cut off, unless the environment has a shorter limit."""
    best_return: float | None = None
    """With this, an episode's score is its return, on a scale from `worst_return` to here. Otherwise it is
    `success` or `is_success` in `info`, or lacking those, whether it terminated with a positive reward."""
    worst_return: float = 0.0
    """The return that scores 0."""

    @model_validator(mode="after")
    def _is_a_scale(self) -> Self:
        if self.best_return is None and self.worst_return:
            raise Mistake("this needs a `best_return` too; add it", "worst_return")
        if self.best_return is not None and self.best_return <= self.worst_return:
            raise Mistake(f"it must lie above `worst_return`, {self.worst_return:g}", "best_return")
        return self


class Gymnasium(_ImageOptions, Task):
    """Any Gymnasium environment with images and discrete actions."""

    id: str
    """Its registered name. Minigrid's and ALE's are found if installed; a plug-in can register others."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Keywords for `gymnasium.make`."""
    registered_by: SkipJsonSchema[Plugin | None] = None
    part: SkipJsonSchema[Part | None] = None
    interface: SkipJsonSchema[Interface | None] = None

    @property
    def found(self) -> Interface:
        return self.interface or examine(self)

    @property
    def channels(self) -> int:
        return self.found.shape[0]

    @property
    def image_shape(self) -> tuple[int, int]:
        return self.found.shape[1:]

    @property
    def actions(self) -> int:
        return self.found.actions

    @property
    def dtype(self) -> str:
        return self.found.dtype

    @property
    def divisor(self) -> float:
        return self.white or self.found.white or (255 if self.found.dtype == "uint8" else 1)

    @property
    def drawing(self) -> str:
        channels, rows, columns = self.found.shape
        return (
            f"{self.id}: {self.actions} actions, and images of {rows}x{columns} with {channels} channel(s)."
        )

    @property
    def _maker(self) -> Plugin | None:
        return self.part.plugin if self.part else self.registered_by

    def resolved(self, plugin: Plugin | None) -> "Gymnasium":
        if self.interface:
            return self
        is_own = plugin and not self.part and (self.id in plugin.register() or not _is_stock(self.id))
        task = self.model_copy(
            update={"options": _typed(self.options), "registered_by": plugin if is_own else None}
        )
        return task.model_copy(update={"interface": examine(task)})

    def modules(self) -> list[str]:
        """Our own tasks are registered with Gymnasium too."""
        return [*super().modules(), *self.built_in().values()]

    def blamed(self) -> AbstractContextManager[None]:
        return blamed(self._maker.name if self._maker else self.id)

    def check_trainable(self) -> None:
        check_scorable(self)

    def caption(self, seed: int) -> list[str]:
        return [f"What the agent sees as {self.id} starts.", *super().caption(seed)[1:]]

    def make(self, seed: int) -> Env:
        return ImageEnv(self)

    def make_own(self) -> gymnasium.Env[Any, Any]:
        """As its authors wrote it."""
        if plugin := self._maker:
            plugin.register()
        if self.part:
            with self.blamed():
                env = self.part.build().make()
            if not isinstance(env, gymnasium.Env):
                raise InputError(f"{self.part.plugin.name}: `make` must return a gymnasium.Env, not {env!r}.")
            return env
        for prefix, package in PACKAGES.items():
            if self.id.startswith(prefix):
                try:
                    with redirect_stdout(None):  # pygame's greeting
                        importlib.import_module(package)
                except ImportError:
                    raise InputError(f"{self.id} needs a package: pip install {package}") from None
        if self.id not in gymnasium.registry:  # which also keeps out `module:id`
            guess = "".join(
                f" Did you mean `{id}`?" for id in get_close_matches(self.id, gymnasium.registry, 1)
            )
            raise InputError(
                f"no environment is registered as `{self.id}`.{guess} "
                "If a package of yours registers it, import that in a file, and name the file as `plugin`."
            )

        try:
            return gymnasium.make(self.id, **self.options)
        except Exception as error:  # Each environment refuses options in its own way.
            raise InputError(f"`{self.id}` cannot be made ({type(error).__name__}: {error}).") from error


class Environment(_ImageOptions):
    """For a plug-in. It becomes a `Gymnasium` task, so that a checkpoint opens without its code."""

    @abstractmethod
    def make(self) -> gymnasium.Env[Any, Any]:
        """A new environment with images and discrete actions, whose randomness follows `reset`'s seed."""

    def resolved(self, plugin: Plugin | None) -> Gymnasium:
        assert plugin
        shared = {key: getattr(self, key) for key in _ImageOptions.model_fields}
        return Gymnasium(**shared, id=self.kind, part=Part.of(plugin, self)).resolved(plugin)


def _is_stock(id: str) -> bool:
    """Whether it is there without any plug-in."""
    entry_point = getattr(gymnasium.registry.get(id), "entry_point", None)
    return id.startswith(tuple(PACKAGES)) or str(entry_point).startswith(("gymnasium.", "neuro_repro."))


def _typed(value: Any) -> Any:
    """No model says what Gymnasium's keywords are, so whatever reads as a number or a truth becomes one."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    for parse in (int, float, lambda text: {"true": True, "false": False}[text.lower()]):
        with suppress(ValueError, KeyError):
            return value if value is None else parse(value)
    return value
