"""Reads YAML into dicts and lists that remember where each entry was written.

Every scalar but null stays text, and the models convert it. So `1e-4` is a number where a
number is wanted, and `no` or `1.10` stays a name where a name is wanted.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from neuro_repro.errors import InputError
from neuro_repro.files import read_small

MAX_BYTES = 200_000
MAX_VALUES = 50_000
MAX_DEPTH = 20
_YAML = "tag:yaml.org,2002:"
_PLAIN_TAGS = {
    _YAML + tag for tag in ("map", "seq", "str", "int", "float", "bool", "null", "timestamp", "value")
}


@dataclass(frozen=True)
class Place:
    source: str
    line: int | None = None
    is_block: bool = False  # the value is a `|` block, whose lines follow this one

    def __str__(self) -> str:
        return self.source if self.line is None else f"{self.source}, line {self.line}"

    def below(self, lines: int) -> "Place":
        return replace(self, line=self.line + lines) if self.is_block and self.line else self


class Mapping(dict[str, Any]):
    model: Any  # what it was read as

    def __init__(self) -> None:
        self.places: dict[Any, Place] = {}

    def put(self, key: str, value: Any, place: Place) -> None:
        self[key], self.places[key] = value, place

    def take(self, other: "Mapping", *keys: str) -> "Mapping":
        """Copies in those of `keys` that `other` has."""
        for key in keys:
            if key in other:
                self.put(key, other[key], other.places[key])
        return self


class Sequence(list[Any]):
    def __init__(self) -> None:
        self.places: dict[Any, Place] = {}

    def put(self, index: int, value: Any, place: Place) -> None:
        self[index : index + 1], self.places[index] = [value], place


def read_document(path: Path) -> Mapping:
    document = parse(read_small(path, MAX_BYTES, "a YAML spec"), Place(str(path), 1))
    if not isinstance(document, Mapping):
        raise InputError(f"{path}, line 1: a spec consists of keys such as `name:`, `agent:` and `phases:`.")
    return document


def parse(content: bytes | str, origin: Place) -> Any:
    try:
        node = yaml.compose(content, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        start = f", {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        raise InputError(
            f"{_place(origin, error.problem_mark)}: not valid YAML: {error.problem}{start}. "
            "Indent with spaces, close each bracket and quote, and put text with a colon in quotes."
        ) from None
    except yaml.YAMLError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{origin.source}: not readable as text ({cause}). Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{origin}: nested more than {MAX_DEPTH} deep; flatten it.") from None
    return _convert(node, origin, count(), 0) if node else None


def _place(origin: Place, mark: Any, is_block: bool = False) -> Place:
    return origin if origin.line is None else Place(origin.source, mark.line + 1, is_block)


def _convert(node: yaml.Node, origin: Place, counter: Iterator[int], depth: int) -> Any:
    here = _place(origin, node.start_mark)
    if next(counter) > MAX_VALUES or depth > MAX_DEPTH:
        raise InputError(
            f"{here}: with its aliases written out, a spec may hold at most {MAX_VALUES:,} values, "
            f"nested {MAX_DEPTH} deep; shorten it."
        )
    if node.tag not in _PLAIN_TAGS:
        raise InputError(f"{here}: a spec holds plain values only; remove the tag {node.tag}.")
    if isinstance(node, yaml.ScalarNode):
        return None if node.tag == _YAML + "null" else node.value
    if isinstance(node, yaml.SequenceNode):
        items = Sequence()
        for index, item in enumerate(node.value):
            items.put(index, _convert(item, origin, counter, depth + 1), _place(origin, item.start_mark))
        return items
    own, inherited = Mapping(), Mapping()
    for key, value_node in node.value:
        place = _place(origin, key.start_mark, getattr(value_node, "style", None) == "|")
        value = _convert(value_node, origin, counter, depth + 1)
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"{place}: a key must be a plain word; remove the brackets around it.")
        if key.tag == _YAML + "merge":
            for source in reversed(value) if isinstance(value, list) else [value]:
                if not isinstance(source, Mapping):
                    raise InputError(f"{place}: `<<` needs an alias of some keys, as in `<<: *defaults`.")
                inherited.take(source, *source)
        elif key.value in own:
            first = own.places[key.value].line
            where = f", first on line {first}" if first else ""
            raise InputError(f"{place}: `{key.value}` is written twice{where}. Keep one.")
        else:
            own.put(key.value, value, place)
    return inherited.take(own, *own)


def as_document(value: Any, place: Place) -> Any:
    """Plain dicts and lists, all said to stand at `place`."""
    if not isinstance(value, dict | list):
        return value
    node: Any = Mapping() if isinstance(value, dict) else Sequence()
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        node.put(key, as_document(item, place), place)
    return node
