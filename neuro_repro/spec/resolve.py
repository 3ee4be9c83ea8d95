"""Turns what a spec says of a plug-in's classes, and of Gymnasium's environments, into plain settings."""

import inspect
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel

from neuro_repro.errors import InputError
from neuro_repro.spec import extensions
from neuro_repro.spec.base import Mistake
from neuro_repro.spec.document import Mapping, Place
from neuro_repro.spec.dqn import Losses
from neuro_repro.spec.edits import value_at, with_value
from neuro_repro.spec.explain import keys_of, kinds_in, located, suggest, validated
from neuro_repro.spec.gym import Gym, ImageTask, examine, is_stock
from neuro_repro.spec.layer_analyses import AnyLayer, OwnAnalysis
from neuro_repro.spec.losses import OwnLoss
from neuro_repro.spec.models import AnyAnalysis, Spec
from neuro_repro.spec.phase import Phase
from neuro_repro.spec.plugin import Part, Plugin, blamed

BUILT_IN: dict[type, list[str]] = {
    extensions.DqnLoss: keys_of(Losses),
    extensions.A2cLoss: ["policy", "value", "balance"],
    extensions.Environment: kinds_in(Phase.model_fields["env"].annotation),
    extensions.Analysis: kinds_in(get_args(AnyAnalysis)[0]),
}
LOSS_CLASSES = {"dqn": extensions.DqnLoss, "a2c": extensions.A2cLoss}


class Resolver:
    def __init__(self, document: Mapping, folder: Path) -> None:
        self.plugin = None
        self._classes: dict[type, dict[str, Any]] = {base: {} for base in BUILT_IN}
        if isinstance(name := document.get("plugin"), str):
            try:
                self.plugin = Plugin.read(folder / name)
                self._register(self.plugin)
            except InputError as error:
                raise InputError(f"{document.places['plugin']}: {error}") from None

    def _register(self, plugin: Plugin) -> None:
        for name, own in plugin.classes().items():
            for base, taken in BUILT_IN.items():
                if not issubclass(own, base):
                    continue
                about = f"{plugin.name}: the class {own.__name__}"
                if name in (*taken, "own"):
                    raise InputError(f"{about} would be called `{name}`, which is taken; rename it.")
                if inspect.isabstract(own):
                    raise InputError(f"{about} lacks the method `{min(own.__abstractmethods__)}`; add it.")
                if issubclass(own, extensions.Analysis) and not _are_names(own.measures):
                    raise InputError(f"{about} must name what it measures, as in measures = ('sparseness',).")
                self._classes[base][name] = own

    @property
    def loss_names(self) -> list[str]:
        return [*keys_of(Losses), *self._classes[extensions.DqnLoss], *self._classes[extensions.A2cLoss]]

    def spec(self, document: Mapping, top: Place) -> Spec:
        analyses = document.get("analyses")
        for index, block in enumerate(analyses if isinstance(analyses, list) else ()):
            place = document["analyses"].places[index]
            if own := self._own_kind(extensions.Analysis, block, place):
                analysis = OwnAnalysis(**_shared(own[0], AnyLayer), part=own[1])
                document = with_value(document, ["analyses", str(index)], analysis, place)
        return validated(Spec, document, top)

    def phase(self, settings: Mapping, place: Place) -> Phase:
        return validated(Phase, self._with_losses(self._with_env(settings, place)), place)

    def _with_env(self, settings: Mapping, place: Place) -> Mapping:
        block, place = settings.get("env"), settings.places.get("env", place)
        if own := self._own_kind(extensions.Environment, block, place):
            env = Gym(**_shared(own[0], ImageTask), id=own[1].name, part=own[1])
        elif isinstance(block, Mapping) and block.get("kind") == "gymnasium":
            env = validated(Gym, block, place)
            env = env.model_copy(update={"options": _typed(env.options), "registered_by": None})
            if self.plugin and (env.id in self.plugin.register() or not is_stock(env.id)):
                env = env.model_copy(update={"registered_by": self.plugin})
        else:
            return settings
        try:
            return with_value(settings, ["env"], env.model_copy(update={"interface": examine(env)}), place)
        except Mistake as mistake:
            raise located(mistake, settings["env"], place) from None
        except InputError as error:
            raise InputError(f"{place}: {error}") from None

    def _with_losses(self, settings: Mapping) -> Mapping:
        written, kind = value_at(settings, ["agent", "losses"]), str(value_at(settings, ["agent", "kind"]))
        if (
            not isinstance(written, Mapping)
            or kind not in LOSS_CLASSES
            or (kind == "dqn" and not self.plugin)
        ):
            return settings
        base, place = LOSS_CLASSES[kind], settings["agent"].places["losses"]
        built_in = BUILT_IN[base] if kind == "dqn" else []
        own = {}
        for name in sorted(written.keys() - set(built_in)):
            if name not in self._classes[base]:
                choices = suggest(name, [*built_in, *self._classes[base]])
                raise InputError(
                    f"{written.places[name]}: no plug-in defines such a {base.__name__}. {choices}."
                )
            if written[name] is not None:
                loss, part = self._part(base, name, written[name], written.places[name])
                with blamed(part.plugin.name):
                    own[name] = OwnLoss(weight=loss.weight, part=part, head=loss.head() if built_in else ())
        losses: Any = own
        if built_in:
            losses = with_value(Mapping().take(written, *built_in), ["own"], own, place)
        return with_value(settings, ["agent", "losses"], losses, place)

    def _own_kind(self, base: type, block: Any, place: Place) -> tuple[Any, Part] | None:
        if not isinstance(block, Mapping) or not isinstance(kind := block.get("kind"), str):
            return None
        if kind in self._classes[base]:
            return self._part(
                base, kind, Mapping().take(block, *(key for key in block if key != "kind")), place
            )
        if kind == "own" or (self._classes[base] and kind not in BUILT_IN[base]):
            choices = suggest(kind, [*BUILT_IN[base], *self._classes[base]])
            raise InputError(f"{block.places['kind']}: unknown kind {kind!r}. {choices}.")
        return None

    def _part(self, base: type, name: str, block: Any, place: Place) -> tuple[Any, Part]:
        assert self.plugin
        with blamed(self.plugin.name):
            own = validated(self._classes[base][name], block, place)
            return own, Part(
                plugin=self.plugin,
                name=name,
                options=own.model_dump(mode="json", by_alias=True, round_trip=True),
            )


def _are_names(measures: Any) -> bool:
    return (
        isinstance(measures, tuple | list)
        and bool(measures)
        and all(map(str.isidentifier, map(str, measures)))
    )


def _shared(own: BaseModel, base: type[BaseModel]) -> dict[str, Any]:
    return {key: getattr(own, key) for key in base.model_fields if key != "kind"}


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
