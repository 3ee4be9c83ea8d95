"""What every loss and every agent's set of losses has, and the stand-in for a plug-in's loss."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar

from pydantic import Field, TypeAdapter, ValidationInfo, model_validator
from pydantic.json_schema import SkipJsonSchema

from neuro_repro.spec.base import Mistake, Settings, suggest
from neuro_repro.spec.layers import Width
from neuro_repro.spec.plugin import Part, Plugin, blamed


class Loss(Settings):
    weight: float = Field(ge=0)
    """The factor on this loss in the total. 0 turns it off."""


class PositiveLoss(Loss):
    """The squared error of predicting the next latent state."""

    horizon: float = Field(0.0, ge=0, lt=1)
    """The discount on predictions beyond the next step; 0 predicts one step."""


class NegativeLoss(Loss):
    """Pushes apart the latent states of random pairs, and of successive steps."""

    sharpness: float = Field(5.0, gt=0)
    """The push between two states is exp(-sharpness x distance)."""


class PluginLoss(Loss):
    @classmethod
    def built_in(cls) -> tuple[str, ...]:
        """The names that are taken."""
        return "value", "own"

    def head(self) -> Sequence[int]:
        """The widths of the layers of a network that this loss trains, the outputs last."""
        return ()


class OwnLoss(Loss):
    """All that is needed to open a checkpoint without the plug-in."""

    part: Part
    head: tuple[Width, ...] = Field((), max_length=16)


class LossSet(Settings):
    plugin_base: ClassVar[type[PluginLoss]]

    own: SkipJsonSchema[dict[str, OwnLoss]] = Field(default_factory=dict)

    @classmethod
    def defaults(cls, plugin: Plugin | None) -> dict[str, Loss | None]:
        """Of every loss that a spec can name."""
        own = (plugin.classes() if plugin else {}).items()
        names = [*cls.written_keys(), *(name for name, loss in own if issubclass(loss, cls.plugin_base))]
        return {name: getattr(cls.model_fields.get(name), "default", None) for name in names}

    @model_validator(mode="before")
    @classmethod
    def _with_own(cls, block: Any, info: ValidationInfo) -> Any:
        if not isinstance(block, dict) or block.keys() <= cls.model_fields.keys():
            return block
        plugin: Any = info.context
        own = {}
        for name in sorted(block.keys() - cls.model_fields.keys()):
            if name not in (known := cls.defaults(plugin)):
                raise Mistake(f"unknown key. {suggest(name, known)}", name)
            if block[name] is not None:
                # Inside a dict, so that an error's path starts with the name.
                adapter = TypeAdapter(dict[str, plugin.classes()[name]])  # type: ignore[arg-type,misc,var-annotated]
                loss = adapter.validate_python({name: block[name]})[name]
                with blamed(plugin.name):
                    own[name] = OwnLoss(weight=loss.weight, part=Part.of(plugin, loss), head=loss.head())
        return {name: block[name] for name in cls.written_keys() if name in block} | {"own": own}

    @property
    def active(self) -> dict[str, Loss]:
        losses = [*self, *self.own.items()]
        return {name: loss for name, loss in losses if isinstance(loss, Loss) and loss.weight}

    def blamed(self) -> AbstractContextManager[None]:
        """For a backward pass, which a plug-in's loss can spoil."""
        return blamed(next(iter(self.own.values())).part.plugin.name) if self.own else nullcontext()
