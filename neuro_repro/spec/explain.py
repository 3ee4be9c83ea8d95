"""Validates a document against a model, and words what is wrong with file, line and fix."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic.json_schema import SkipJsonSchema

from neuro_repro.errors import InputError
from neuro_repro.spec.base import Mistake
from neuro_repro.spec.document import Mapping, Place

Model = TypeVar("Model", bound=BaseModel)
Path = tuple[str | int, ...]
MAX_MESSAGES = 10
_NEEDS = {
    "model_type": "indented `key: value` lines",
    "model_attributes_type": "indented `key: value` lines",
    "dict_type": "indented `key: value` lines",
    "tuple_type": "a list, such as [a, b],",
    "int_parsing": "a whole number, without commas or units,",
    "int_type": "a whole number",
    "float_parsing": "a finite number, with a point for decimals,",
    "float_type": "a number",
    "string_type": "text",
}


def validated(model: type[Model], document: Mapping, place: Place) -> Model:
    try:
        return model.model_validate(document)
    except ValidationError as error:
        problems = error.errors()
    # A misspelt key also leaves the right one missing, and a bad item also leaves its list too short.
    causes = [problem for problem in problems if problem["type"] not in ("missing", "too_short")] or problems
    messages = dict.fromkeys(_explain(problem, model, document, place) for problem in causes[:MAX_MESSAGES])
    raise InputError("\n".join(messages))


def located(mistake: Mistake, document: Mapping, place: Place) -> InputError:
    return InputError(_message(document, place, mistake.path, str(mistake), mistake.line))


def suggest(word: object, choices: Iterable[str]) -> str:
    choices = list(choices)
    nearest = get_close_matches(str(word).lower(), choices, 1)
    guess = f"Did you mean `{nearest[0]}`? " if nearest else ""
    return f"{guess}Choose from: {', '.join(choices) or '(none)'}"


def keys_of(model: type[BaseModel]) -> list[str]:
    """Those that a user writes."""
    fields = model.model_fields.items()
    return [key for key, field in fields if not any(type(mark) is SkipJsonSchema for mark in field.metadata)]


def kinds_in(*annotations: Any) -> list[str]:
    kinds = [model.model_fields["kind"].default for part in annotations for model in _models_in(part)]
    return [kind for kind in kinds if kind != "own"]


def _explain(problem: Any, model: type[BaseModel], document: Mapping, place: Place) -> str:
    path, kind, value, context = problem["loc"], problem["type"], problem["input"], problem.get("ctx", {})
    found = (
        "nothing" if value is None else repr(value) if len(repr(value)) < 60 else repr(value)[:56] + " ..."
    )
    line = 0
    if kind == "union_tag_not_found" and not isinstance(value, dict):
        kind = "dict_type"
    if kind == "extra_forbidden":
        text = f"unknown key. {suggest(path[-1], keys_of(_model_at(model, path[:-1])))}"
    elif kind == "missing":
        field = _model_at(model, path[:-1]).model_fields[path[-1]]
        path, text = path[:-1], f"`{path[-1]}` is missing; add it. {field.description or ''}".rstrip()
    elif kind in ("union_tag_not_found", "union_tag_invalid"):
        kinds = kinds_in(*_models_at(model, path))
        if "tag" in context:
            path, text = (*path, "kind"), f"unknown kind {context['tag']!r}. {suggest(context['tag'], kinds)}"
        else:
            stray = get_close_matches("kind", list(value), 1)
            path, text = (*path, *stray), f"`kind` is missing; add it. {suggest('', kinds)}"
    elif kind == "value_error":
        error, text = context["error"], str(context["error"])
        if isinstance(error, Mistake):
            path, line = (*path, *error.path), error.line
    elif kind in _NEEDS:
        text = f"found {found}; write {_NEEDS[kind]} instead"
    else:
        text = (
            f"found {found}. {problem['msg'].replace('Input should', 'It must').replace('Tuple', 'The list')}"
        )
    return _message(document, place, path, text, line)


def _message(node: Any, place: Place, path: Path, text: str, line: int) -> str:
    keys = []
    for step in path:
        if step in getattr(node, "places", ()):
            node, place = node[step], node.places[step]
        elif step == "[key]" or (isinstance(node, Mapping) and node.get("kind") == step):
            continue  # pydantic's own marks
        keys.append(str(step))
    prefix = f"{'.'.join(keys)}: " if keys else ""
    return f"{place.below(line)}: {prefix}{text.rstrip('.')}."


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for part in get_args(annotation):
        yield from _models_in(part)


def _models_at(model: type[BaseModel], path: Path) -> list[type[BaseModel]]:
    """The models that may stand at the path of a pydantic error."""
    models, in_dict = [model], False
    for step in path:
        if in_dict or isinstance(step, int):
            in_dict = False
        elif tagged := [
            m for m in models if "kind" in m.model_fields and m.model_fields["kind"].default == step
        ]:
            models = tagged
        else:
            annotation = models[0].model_fields[step].annotation
            models, in_dict = list(_models_in(annotation)), getattr(annotation, "__origin__", None) is dict
    return models


def _model_at(model: type[BaseModel], path: Path) -> type[BaseModel]:
    return _models_at(model, path)[0]
