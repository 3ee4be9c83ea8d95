"""From the names that a user types to those in a file, where a dot stands for each level."""

from collections.abc import Collection
from difflib import get_close_matches
from fnmatch import fnmatchcase

from neuro_repro.errors import InputError
from neuro_repro.recording.readers.request import listed

NAMES_SHOWN = 60


class UnknownName(InputError):
    """It may yet be in another file."""


def unknown_name(option: str, name: str, names: Collection[str]) -> UnknownName:
    by_ending = {known.rpartition(".")[2].lower(): known for known in names}
    close = get_close_matches(name.rpartition(".")[2].lower(), by_ending, 1)
    guess = f" Did you mean {by_ending[close[0]]!r}?" if close else ""
    shown = [repr(known) for known in names]
    if len(shown) > NAMES_SHOWN:  # A table's variables may come before its units or after them.
        shown[NAMES_SHOWN // 2 : -NAMES_SHOWN // 2] = [f"{len(shown) - NAMES_SHOWN} more"]
    return UnknownName(
        f"{option}: nothing is named {name!r}.{guess} The file holds: {', '.join(shown) or 'nothing'}."
    )


def matching(name: str, names: Collection[str], *, is_pattern: bool = False) -> list[str]:
    """The whole name, or else all that end in it. Case counts only where it tells names apart."""
    if name in names:
        return [name]
    name = name.strip("/").replace("/", ".")
    for fold in (str, str.casefold):
        for prefix in ("", "*."):
            wanted = prefix + fold(name if is_pattern else name.replace("[", "[[]"))
            if found := [known for known in names if fnmatchcase(fold(known), wanted)]:
                return found
    return []


def find(option: str, name: str, names: Collection[str]) -> str:
    found = matching(name, names)
    if len(found) > 1:
        join = ", or several with commas to join them" if option == "--activity" else ""
        raise InputError(
            f"{option}: {name!r} could be {' or '.join(map(repr, found[:9]))}. Give the whole name{join}."
        )
    if not found:
        raise unknown_name(option, name, names)
    return found[0]


def find_column(option: str, name: str, names: Collection[str]) -> tuple[str, int | None]:
    """As `find`, but `position.1` may also mean the second column of `position`."""
    stem, _, ending = name.rpartition(".")
    if stem and ending.isdecimal() and not matching(name, names):
        return find(option, stem, names), int(ending)
    return find(option, name, names), None


def find_activity(text: str, names: Collection[str]) -> list[str]:
    """Several planes or probes are named with commas, or by a pattern such as `plane*.dff`."""
    found = []
    for name in [text] if text in names else listed(text) or [text]:
        several = matching(name, names, is_pattern=True) if set(name) & set("*?[") else []
        found += several or [find("--activity", name, names)]
    return list(dict.fromkeys(found))
