"""Any Gymnasium environment with discrete actions."""

import importlib
import warnings
from abc import abstractmethod
from contextlib import AbstractContextManager, closing, redirect_stdout, suppress
from difflib import get_close_matches
from importlib.util import find_spec
from typing import Annotated, Any, Literal, Self

import gymnasium
import numpy as np
from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from neuro_repro.errors import InputError
from neuro_repro.files import Arrays
from neuro_repro.spec.base import Count, Mistake
from neuro_repro.spec.kinds import Kind
from neuro_repro.spec.plugin import Part, Plugin, blamed
from neuro_repro.spec.task import Env, Task, TimeLimit
from neuro_repro.tasks.gymnasium.env import ImageEnv
from neuro_repro.tasks.gymnasium.interface import Interface, examine
from neuro_repro.tasks.gymnasium.scores import check_scorable
from neuro_repro.tasks.gymnasium.trials import TrialEpisodes, has_trials

# Only these are imported for an id. Gymnasium's own `module:id` would let any file run any module.
PACKAGES = {"MiniGrid-": "minigrid", "BabyAI-": "minigrid", "ALE/": "ale_py"}
UNPREFIXED = ("ale_py", "neurogym")  # tried for an id that is unknown, such as PongNoFrameskip-v4
STEPS_DRAWN = 30


class _ImageOptions(Kind):
    home = Task.home

    image_key: str | None = None
    """If observations are dicts, the entry to use. The default is the only image, or without any, all."""
    channels_axis: Literal["first", "last"] | None = None
    """Where an image has its channels. The default is the shorter of those two axes."""
    white: float | None = Field(None, gt=0)
    """Pixels are divided by this. The default is the bound that the observation space gives, or 1 if it has
    none; for Minigrid's codes it is 10."""
    time_limit: TimeLimit = 1000
    """Steps after which an episode is cut off, unless the environment has a shorter limit."""
    best_return: float | None = None
    """With this, an episode's score is its return, on a scale from `worst_return` to here. Otherwise it is
    `success` or `is_success` in `info`, or lacking those, whether it terminated with a positive reward.
    Where that cannot serve, the default is the task's registered `reward_threshold`, if it is positive."""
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
    """Any Gymnasium environment with discrete actions."""

    id: str
    """Its registered name. Minigrid's, ALE's and NeuroGym's are found if installed; a plug-in can register
    others."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Keywords for `gymnasium.make`."""
    trials: Annotated[Count, Field(le=10_000)] = 1
    """For NeuroGym: the trials in an episode. More than one lets memory pass from trial to trial. The
    default `time_limit` grows with it."""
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
    def full_marks(self) -> float | None:
        """The return that scores 1, if episodes are scored by their return."""
        return self.found.best_return if self.best_return is None else self.best_return

    @property
    def dtype(self) -> str:
        return self.found.dtype

    @property
    def divisor(self) -> float:
        return self.white or self.found.white or (255 if self.found.dtype == "uint8" else 1)

    @property
    def drawing(self) -> str:
        seen = "vectors of {}" if self.found.is_flattened else "images of {1}x{2} with {0} channel(s)"
        scale = "" if self.full_marks is None else f" A return of {self.full_marks:g} scores 1."
        return f"{self.id}: {self.actions} actions, and {seen.format(*self.found.shape)}.{scale}"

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
        if self.trials > 1 and "time_limit" not in self.model_fields_set:
            task = task.model_copy(update={"time_limit": min(self.time_limit * self.trials, 1_000_000)})
        task = task.model_copy(update={"interface": examine(task)})
        if self.trials > 1 and not task.found.has_trials:
            raise Mistake("this is for NeuroGym's tasks; remove it", "trials")
        if not self.part and (threshold := gymnasium.spec(self.id).reward_threshold or 0) > 0:
            try:
                check_scorable(task)
            except Mistake:
                return task.model_copy(
                    update={"interface": task.found.model_copy(update={"best_return": float(threshold)})}
                )
        return task

    def as_written(self) -> dict[str, Any]:
        if self.part:
            return {"kind": self.part.name, **self.part.options}
        # Format 1's differs from today's default.
        found = {"white": self.divisor} if self.found.white is None else {}
        written = super().as_written()
        return {key: written[key] for key in written if key not in ("interface", "registered_by")} | found

    def pictures(self, seed: int) -> Arrays:
        if not self.found.is_flattened:
            return super().pictures(seed)
        with closing(self.make(seed)) as env:
            frames, info = [env.reset(seed=0)[0]], dict[str, Any]()
            while len(frames) < STEPS_DRAWN and "score" not in info:
                frame, *_, info = env.step(0)
                frames += [frame] * ("score" not in info)
        image = np.hstack(frames)[:STEPS_DRAWN, :, 0]
        return {"{}": 255 * (image - image.min()) / (np.ptp(image) or 1)}

    def modules(self) -> list[str]:
        """Every built-in task counts too, since `id` may name one."""
        return [*super().modules(), *self.built_in().values()]

    def blamed(self) -> AbstractContextManager[None]:
        return blamed(self._maker.name if self._maker else self.id)

    def check_trainable(self) -> None:
        check_scorable(self)

    def caption(self, seed: int) -> list[str]:
        if self.found.is_flattened:
            return [
                f"{self.id}: a row for each entry of the observation, and a column for each step of action 0."
            ]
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
        _import_package(self.id)
        if self.id not in gymnasium.registry:  # which also keeps out `module:id`
            guess = "".join(
                f" Did you mean `{id}`?" for id in get_close_matches(self.id, gymnasium.registry, 1)
            )
            raise InputError(
                f"no environment is registered as `{self.id}`.{guess} "
                "NeuroGym and ALE must be installed first: see docs/gymnasium.md. "
                "If a package of yours registers it, import that in a file, and name the file as `plugin`."
            )

        try:
            with warnings.catch_warnings(action="ignore"):  # They are for the task's authors.
                env = gymnasium.make(self.id, **{"disable_env_checker": True} | self.options)
                return TrialEpisodes(env, self.trials) if has_trials(env) else env
        except Exception as error:  # Each environment refuses options in its own way.
            raise InputError(f"`{self.id}` cannot be made ({type(error).__name__}: {error}).") from error


class Environment(_ImageOptions):
    """For a plug-in. It becomes a `Gymnasium` task, so that a checkpoint opens without its code."""

    @abstractmethod
    def make(self) -> gymnasium.Env[Any, Any]:
        """A new environment with discrete actions, whose randomness follows `reset`'s seed."""

    def resolved(self, plugin: Plugin | None) -> Gymnasium:
        assert plugin
        shared = {key: getattr(self, key) for key in _ImageOptions.model_fields}
        return Gymnasium(**shared, id=self.kind, part=Part.of(plugin, self)).resolved(plugin)


def _import_package(id: str) -> None:
    named = [package for prefix, package in PACKAGES.items() if id.startswith(prefix)]
    if named and not find_spec(named[0]):
        raise InputError(f"{id} needs a package: pip install {named[0]}")
    for package in named or filter(find_spec, UNPREFIXED):
        if id not in gymnasium.registry:
            with redirect_stdout(None):  # pygame's greeting
                importlib.import_module(package)


def _is_stock(id: str) -> bool:
    """Whether it is there without any plug-in."""
    _import_package(id)
    entry_point = getattr(gymnasium.registry.get(id), "entry_point", None)
    is_ours = str(entry_point).startswith(("gymnasium.", "neuro_repro.", *UNPREFIXED))
    return is_ours or id.startswith(tuple(PACKAGES))


def _typed(value: Any) -> Any:
    """No model says what Gymnasium's keywords are, so whatever reads as a number or a truth becomes one."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    for parse in (int, float, lambda text: {"true": True, "false": False}[text.lower()]):
        with suppress(ValueError, KeyError):
            return parse(value) if isinstance(value, str) else value
    return value
