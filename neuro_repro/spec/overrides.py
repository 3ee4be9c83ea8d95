"""Refuses an assigned or swept value that another key of the spec would beat, and names that key."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from neuro_repro.errors import InputError
from neuro_repro.spec.document import Mapping, Place
from neuro_repro.spec.edits import ASSIGNED, position, value_at, with_value
from neuro_repro.spec.experiment import value_label

SETUP = ("agent", "env")


@dataclass(frozen=True)
class Block:
    """Some settings, and the runs and phases that they are written for."""

    prefix: str  # of their keys in the spec
    settings: Mapping
    phase: int = 0
    condition: str | None = None
    is_for_all_phases: bool = False
    is_swept: bool = False

    def reaches(self, other: "Block") -> bool:
        share_runs = None in (self.condition, other.condition) or self.condition == other.condition
        return share_runs and (self.is_for_all_phases or self.phase == other.phase)


def check_nothing_is_beaten(document: Mapping) -> None:
    blocks = sorted(_blocks(document), key=lambda block: block.phase)
    # By identity, since keys on one line have equal places.
    scaled = {id(place) for *_, place in _leaves(document.get("scales") or Mapping())}

    def rank(place: Place) -> int:
        """0 for what the spec says, 1 for a scale, and 2 for a `--set`."""
        return 2 if ASSIGNED in place.source else int(id(place) in scaled)

    for index, block in enumerate(blocks):
        for path, value, place in _leaves(block.settings):
            if not (block.is_swept or rank(place)):
                continue
            for later in filter(block.reaches, blocks[index + 1 :]):
                if later.is_swept and later.prefix == block.prefix and block.is_swept:
                    continue  # another point of the sweep
                winner = _winner(block, later, path, value)
                # Whoever assigns both keys means each for its own part.
                if winner and (block.is_swept or later.is_swept or rank(winner[1]) < rank(place)):
                    raise InputError(_refusal(document, block, later, ".".join(path), place, *winner))


def _blocks(document: Mapping) -> Iterator[Block]:
    """Within a phase, in the order in which they are laid over one another."""
    entries, conditions = document["phases"], document.get("conditions") or {}
    yield Block("", Mapping().take(document, *SETUP), is_for_all_phases=True)
    for index, entry in enumerate(entries):
        yield Block(f"phases.{entry['name']}.", Mapping().take(entry, *(entry.keys() - {"name"})), index)
    for name, condition in conditions.items():
        own = Mapping().take(condition or Mapping(), *SETUP)
        yield Block(f"conditions.{name}.", own, condition=name, is_for_all_phases=True)
        for phase, settings in (value_at(condition, ["phases"]) or {}).items():
            index = [entry["name"] for entry in entries].index(phase)
            yield Block(f"conditions.{name}.phases.{phase}.", settings or Mapping(), index, name)
    for keys, rows in (document.get("sweep") or {}).items():
        place, paths = document["sweep"].places[keys], [key.strip().split(".") for key in keys.split(",")]
        for index, path in enumerate(paths):
            values = {
                value_label(value): value for value in (row[index] if len(paths) > 1 else row for row in rows)
            }
            for value in list(values.values())[:2]:  # One of two differs from any that is written elsewhere.
                if path[0] == "phases":
                    settings = with_value(None, path[2:], value, place)
                    index = position(entries, path[1], place)
                    yield Block(f"sweep.phases.{path[1]}.", settings, index, is_swept=True)
                else:
                    settings = with_value(None, path, value, place)
                    yield Block("sweep.", settings, is_for_all_phases=True, is_swept=True)


def _leaves(settings: Mapping) -> Iterator[tuple[list[str], Any, Place]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from (([key, *path], *rest) for path, *rest in _leaves(value))  # type: ignore[misc]
        else:
            yield [key], value, settings.places[key]


def _winner(block: Block, later: Block, path: list[str], value: Any) -> tuple[str, Place] | None:
    """The key of `later` that takes the place of `value`."""
    ours: Any = block.settings
    theirs: Any = later.settings
    for depth, step in enumerate(path, 1):
        if step not in theirs or (step in SETUP and depth == 1 and not theirs[step]):
            return None
        place, ours, theirs = theirs.places[step], ours[step], theirs[step]
        if depth == len(path):
            is_weight = path[:2] == ["agent", "losses"] and step == "weight"
            is_switched_off = is_weight and value_label(theirs) == "0"
            is_beaten = value_label(theirs) != value_label(value) and not is_switched_off
        elif not isinstance(theirs, Mapping) or theirs.get("kind", ours.get("kind")) != ours.get(
            "kind", theirs.get("kind")
        ):
            # A later phase or a control may drop a loss or change the task. That overrides no single key.
            is_beaten = later.phase == block.phase and later.condition == block.condition
        else:
            continue
        return (later.prefix + ".".join(path[:depth]), place) if is_beaten else None
    return None


def _refusal(
    document: Mapping, block: Block, later: Block, key: str, place: Place, winner: str, where: Place
) -> str:
    line = f" on line {where.line}" if where.line else ""
    fix = "Remove that key" if block.is_swept or later.is_swept else "Set that key too, or in place of this"
    if later.phase > block.phase:
        first = document["phases"][0]["name"]
        own = block.prefix.removeprefix("sweep.")
        fix += f"; for the phases before it alone, write `{own}phases.{first}.{key}`"
    return f"{place}: `{winner}`{line} wins over `{block.prefix}{key}`. {fix}."
