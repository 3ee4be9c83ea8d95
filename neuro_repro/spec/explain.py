"""Validates a document against a model, and words what is wrong with file, line and fix."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from neuro_repro.errors import InputError
from neuro_repro.spec.base import Mistake, Settings, suggest
from neuro_repro.spec.document import Mapping, Place
from neuro_repro.spec.plugin import Plugin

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


def validated(model: type[Model], document: Mapping, place: Place, plugin: Plugin | None) -> Model:
    try:
        return model.model_validate(document, context=plugin)
    except ValidationError as error:
        problems = error.errors()
    # A misspelt key also leaves the right one missing, and a bad item also leaves its list too short.
    causes = [problem for problem in problems if problem["type"] not in ("missing", "too_short")] or problems
    messages = dict.fromkeys(_explain(problem, document, place) for problem in causes[:MAX_MESSAGES])
    raise InputError("\n".join(messages))


def located(mistake: Mistake, document: Mapping, place: Place) -> InputError:
    return InputError(_message(document, place, mistake.path, str(mistake), mistake.line))


def _explain(problem: Any, document: Mapping, place: Place) -> str:
    path, kind, value, line = problem["loc"], problem["type"], problem["input"], 0
    found = "nothing" if value is None else repr(value)
    found = found if len(found) < 60 else found[:56] + " ..."
    if kind == "extra_forbidden":
        text = f"unknown key. {suggest(path[-1], _model_at(document, path[:-1]).written_keys())}"
    elif kind == "missing":
        field = _model_at(document, path[:-1]).model_fields.get(path[-1])
        meaning = getattr(field, "description", "") or ""
        path, text = path[:-1], f"`{path[-1]}` is missing; add it. {meaning}".rstrip()
    elif kind == "value_error":
        error = problem["ctx"]["error"]
        text = str(error)
        if isinstance(error, Mistake):
            path, line = (*path, *error.path), error.line
    elif kind in _NEEDS:
        text = f"found {found}; write {_NEEDS[kind]} instead"
    else:
        rule = problem["msg"].replace("Input should", "It must").replace("Tuple", "The list")
        text = f"found {found}. {rule}"
    return _message(document, place, path, text, line)


def _message(node: Any, place: Place, path: Path, text: str, line: int) -> str:
    keys = []
    for step in path:
        if step in getattr(node, "places", ()):
            node, place = node[step], node.places[step]
        elif step == "[key]":
            continue  # pydantic's own mark
        keys.append(str(step))
    prefix = f"{'.'.join(keys)}: " if keys else ""
    return f"{place.below(line)}: {prefix}{text.rstrip('.')}."


def _model_at(node: Any, path: Path) -> type[Settings]:
    for step in path:
        node = node[step] if step in getattr(node, "places", ()) else None
    return getattr(node, "model", Settings)
