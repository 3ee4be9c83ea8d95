"""Tables as CSV files, and as the rows of a report."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neuro_repro.files import replacing

if TYPE_CHECKING:
    from pandas import DataFrame

Row = Mapping[str, Any]
FORMULA = re.compile(r"(?!-([\d.]+(e[-+]\d+)?|inf)$)[-=+@\t\r]")


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Row], number_format: str = "") -> None:
    """What a row lacks, or holds as NaN, is left empty."""

    def cell(value: Any) -> Any:
        if isinstance(value, str):
            return inert(value)
        return "" if value != value else format(value, number_format) if isinstance(value, float) else value

    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(inert, columns))
        writer.writerows([cell(row.get(name)) for name in columns] for row in rows)


def write_frame(path: Path, table: "DataFrame") -> None:
    """To six digits."""
    write_table(path, list(table), _rows(table), ".6g")


@lru_cache(1024)
def inert(text: str) -> str:
    """A user's text that a spreadsheet would run as a formula gets an apostrophe in front."""
    return f"'{text}" if FORMULA.match(text) else text


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _rows(table: "DataFrame") -> Iterator[Row]:
    columns = [table[name].to_numpy(object, na_value=None) for name in table]
    return (dict(zip(table.columns, values, strict=True)) for values in zip(*columns, strict=True))


def shown(table: "DataFrame") -> list[dict[str, str]]:
    return [{key.replace("_", " "): short(value) for key, value in row.items()} for row in _rows(table)]


def short(value: object) -> str:
    if value is None or value != value:
        return ""
    return f"{float(f'{value:.3g}'):.10g}" if isinstance(value, float) else str(value)
