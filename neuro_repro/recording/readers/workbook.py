"""Excel's .xlsx. Each sheet is read as a text table would be."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from neuro_repro.errors import InputError
from neuro_repro.recording.readers.names import UnknownName, unknown_name
from neuro_repro.recording.readers.request import Request, check_bytes
from neuro_repro.recording.readers.source import Series, Source, Spikes, Traces
from neuro_repro.recording.readers.table import Table

MOST_WORKBOOK_BYTES = 500_000_000  # unpacked


@dataclass
class Workbook(Source):
    """A name may lie in any sheet, and `Sheet.name` says in which."""

    sheets: dict[str, str]  # as text tables
    request: Request

    def __post_init__(self) -> None:
        self._tables = {
            sheet: Table(partial(StringIO, text), self._within(sheet)) for sheet, text in self.sheets.items()
        }

    def _within(self, sheet: str) -> Request:
        def bare(names: Any) -> Any:
            if isinstance(names, tuple):
                return tuple(map(bare, names))
            return names.replace(f"{sheet}.", "") if isinstance(names, str) else names

        return replace(self.request, **{key: bare(value) for key, value in vars(self.request).items()})

    def _from_one_sheet(self, option: str, name: str, read: Callable[[str, Table], Any]) -> Any:
        found = {}
        for sheet in [sheet for sheet in self._tables if name.startswith(f"{sheet}.")] or self._tables:
            try:
                found[sheet] = read(sheet, self._tables[sheet])
            except UnknownName:
                continue
        if not found:
            names = [f"{sheet}.{own}" for sheet, table in self._tables.items() for own in table.layout.names]
            raise unknown_name(option, name, names)
        if len(found) > 1:
            choices = " or ".join(repr(f"{sheet}.{name}") for sheet in found)
            raise InputError(f"{option}: several sheets hold {name!r}. Give {choices}.")
        ((sheet, result),) = found.items()
        self.notes += self._tables[sheet].notes
        return result

    def populations(self, request: Request) -> list[Traces | Spikes]:
        return self._from_one_sheet(
            "--activity", request.activity, lambda sheet, table: table.populations(self._within(sheet))
        )

    def series(self, option: str, name: str) -> Series:
        return self._from_one_sheet(
            option, name, lambda sheet, table: table.series(option, name.removeprefix(f"{sheet}."))
        )


@contextmanager
def open_workbook(path: Path, request: Request) -> Iterator[Workbook]:
    from python_calamine import CalamineWorkbook

    with ZipFile(path) as file:
        check_bytes(sum(member.file_size for member in file.infolist()), MOST_WORKBOOK_BYTES)
    sheets = {}
    with CalamineWorkbook.from_path(path) as book:
        for name in book.sheet_names:
            if rows := book.get_sheet_by_name(name).to_python():
                text = StringIO()
                # Every number is a float, but trial 7 is not named 7.0.
                cells = ([int(c) if isinstance(c, float) and c.is_integer() else c for c in r] for r in rows)
                csv.writer(text, lineterminator="\n").writerows(cells)
                sheets[name] = text.getvalue()
    yield Workbook(sheets, request)
