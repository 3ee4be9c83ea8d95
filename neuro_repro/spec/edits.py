"""Changes to a document: one block of settings laid over another, or one dotted key set."""

from typing import Any

from neuro_repro.errors import InputError
from neuro_repro.spec.base import suggest
from neuro_repro.spec.document import Mapping, Place, Sequence, parse

ASSIGNED = ", --set "  # marks the place of whatever a `--set` wrote


def merged(base: Any, changes: Any) -> Any:
    """Keys merge at every depth. Lists, and blocks of another `kind`, are replaced whole."""
    if not isinstance(base, Mapping) or not isinstance(changes, Mapping):
        return changes
    if "kind" in base and changes.get("kind", base["kind"]) != base["kind"]:
        return changes
    result = Mapping().take(base, *base)
    for key, value in changes.items():
        result.put(key, merged(base.get(key), value), changes.places[key])
    return result


def value_at(node: Any, path: list[str]) -> Any:
    for step in path:
        node = node.get(step) if isinstance(node, dict) else None
    return node


def with_value(node: Any, path: list[str], value: Any, place: Place) -> Any:
    """A copy of `node` with `value` at `path`. An item of a list goes by its position or its name."""
    if not path:
        return value
    # A key that the document has may hold dots itself, as in the condition `horizon 0.5`.
    keys = node if isinstance(node, Mapping) else ()
    length = max((n for n in range(2, len(path) + 1) if ".".join(path[:n]) in keys), default=1)
    step, rest = ".".join(path[:length]), path[length:]
    if isinstance(node, Sequence):
        index = position(node, step, place)
        items = Sequence()
        for other, item in enumerate(node):
            items.put(other, item, node.places[other])
        items.put(index, with_value(node[index], rest, value, place), node.places[index] if rest else place)
        return items
    if node is None and step.isdecimal():
        raise InputError(
            f"{place}: the spec writes no list here, so it has no item {step}. Give the whole list. "
            "A condition's phases go by name."
        )
    if node is not None and not isinstance(node, Mapping):
        raise InputError(f"{place}: `{step}` cannot be set inside the value {node!r}. Shorten the key.")
    result = Mapping().take(node, *node) if node else Mapping()
    kept = result.places.get(step, place) if rest else place
    result.put(step, with_value(result.get(step), rest, value, place), kept)
    return result


def position(items: Sequence, step: str, place: Place) -> int:
    names = [item.get("name") if isinstance(item, Mapping) else None for item in items]
    if step.isdecimal() and len(step) < 9 and int(step) < len(items):
        return int(step)
    if step in names:
        return names.index(step)
    choices = [f"a position from 0 to {len(items) - 1}", *(f"`{name}`" for name in names if name)]
    raise InputError(f"{place}: this list has no item `{step}`. Use {' or '.join(choices)}.")


def with_assignment(document: Mapping, assignment: str, source: str) -> Mapping:
    """Applies one `--set KEY=VALUE`."""
    place = Place(source + ASSIGNED + assignment)
    key, equals, text = assignment.partition("=")
    if not equals or not key.strip():
        raise InputError(f"{place}: write KEY=VALUE, as in --set phases.0.episodes=50.")
    key, path = key.strip(), key.strip().split(".")
    conditions, sweep = (
        value if isinstance(value := document.get(part), Mapping) else Mapping()
        for part in ("conditions", "sweep")
    )
    if path[0] == "scales":
        raise InputError(
            f"{place}: --set comes after the scale, so this would change nothing. Set the key itself."
        )
    if any(key == swept.strip() for keys in sweep for swept in keys.split(",")):
        raise InputError(f"{place}: the sweep sets this key. Change that: --set 'sweep.{key}=[{text}]'.")
    is_known = any(f"{key}.".startswith(f"conditions.{name}.") for name in conditions)
    if path[0] == "conditions" and len(path) > 2 and not is_known:
        raise InputError(f"{place}: there is no condition `{path[1]}`. {suggest(path[1], conditions)}.")
    return with_value(document, key.split(".", 1) if path[0] == "sweep" else path, parse(text, place), place)
