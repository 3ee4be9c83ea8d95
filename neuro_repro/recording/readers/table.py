"""Text tables with a row for each sample, separated by commas, semicolons or tabs."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.recording.readers.request import (
    Column,
    Contents,
    Request,
    check_activity_shape,
    unknown_name,
)

ENCODING = "utf-8-sig"
OPENING_LINES = 200
# Trials may be named 7, 7b and 8. A rare word among numbers is more likely a stray row, such as a total.
LEAST_TEXT = {"--trials": 0.1, "--variables": 1.0}
# A comma that cannot be separating thousands.
DECIMAL_COMMA = re.compile(r"[-+]?(?![1-9]\d{0,2},\d{3}$)\d*,\d+(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    separator: str
    header_line: int  # counted from 0; titles and comments may lie above it
    names: list[str]
    decimal: str


def read_table(path: Path, request: Request) -> Contents:
    layout = _layout(path, request)
    spelt = {name: _header_name(option, name, layout.names) for name, option in request.columns.items()}
    units = [name for name in _units(layout.names, request) if name not in spelt.values()]
    if not units:
        raise unknown_name("--activity", request.activity, layout.names)
    counts = Counter(layout.names)
    if twice := [name for name in [*units, *spelt.values()] if counts[name] > 1]:
        raise InputError(f"line {layout.header_line + 1}: two columns are named {twice[0]!r}. Rename one.")
    with path.open(encoding=ENCODING) as file:
        samples = sum(not line.isspace() for line in file) - layout.header_line - 1
    check_activity_shape(request.activity, (max(samples, 1), len(units)))

    table = _rows(path, layout)
    if (last := table.last_valid_index()) is None:
        raise InputError(f"there are no samples below the names in line {layout.header_line + 1}.")
    table = table.loc[:last]  # Spreadsheets leave rows of empty cells at the end.
    place = {name: index for index, name in enumerate(layout.names)}
    activity = np.column_stack([_values(table[place[name]], name, layout) for name in units])
    columns = {
        name: _values(table[place[spelt[name]]], name, layout, LEAST_TEXT[option])
        for name, option in request.columns.items()
    }
    shown = units if len(units) <= 3 else [units[0], "...", units[-1]]
    return Contents(activity, columns, notes=[f"The activity is {len(units):,} columns: {', '.join(shown)}."])


def _header_name(option: str, name: str, names: list[str]) -> str:
    """Case counts only where it tells two columns apart."""
    alike = {known for known in names if known.casefold() == name.casefold()}
    if name not in alike and len(alike) != 1:
        raise unknown_name(option, name, names)
    return name if name in alike else alike.pop()


def _units(names: list[str], request: Request) -> list[str]:
    """Case is ignored only if nothing matches otherwise."""
    patterns = [pattern.strip() for pattern in request.activity.split(",")]

    def matching(fold: Callable[[str], str]) -> list[str]:
        return [
            name
            for name in names
            if name and name not in request.columns
            if any(name == pattern or fnmatchcase(fold(name), fold(pattern)) for pattern in patterns)
        ]

    return matching(str) or matching(str.casefold)


def _layout(path: Path, request: Request) -> Layout:
    """The header is the line that, split one way or another, has the most of the names asked for."""
    with path.open(encoding=ENCODING) as file:
        lines = list(islice(file, OPENING_LINES))
    if not lines:
        raise InputError("the file is empty.")
    cells = {
        (separator, number): [
            cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        ]
        for number, line in enumerate(lines)
        for separator in ",;\t"
        if separator in line or separator == ","
    }

    def fitness(key: tuple[str, int]) -> tuple[int, int]:
        words = [cell for cell in set(cells[key]) if cell[:1].isalpha()]
        return len(request.columns.keys() & cells[key]) + len(_units(words, request)), len(words)

    separator, header = max(cells, key=fitness)
    below = (
        cell for (used, number), row in cells.items() if used == separator and number > header for cell in row
    )
    decimal = "," if any(map(DECIMAL_COMMA.fullmatch, below)) else "."
    return Layout(separator, header, cells[separator, header], decimal)


def _rows(path: Path, layout: Layout) -> pd.DataFrame:
    """A row of empty cells is a missing sample, but a blank line is nothing."""
    with path.open(encoding=ENCODING) as file, warnings.catch_warnings():
        for _ in range(layout.header_line + 1):
            file.readline()
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        warnings.simplefilter("error", pd.errors.ParserWarning)  # Otherwise pandas cuts long rows short.
        try:
            return pd.read_csv(
                file,
                sep=layout.separator,
                decimal=layout.decimal,
                names=range(len(layout.names)),
                index_col=False,
                skipinitialspace=True,
                float_precision="round_trip",
            )
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            raise InputError(
                f"the rows do not fit the {len(layout.names)} names in line {layout.header_line + 1}. "
                f"Counting from below that line: {str(error).strip()}"
            ) from None


def _values(cells: pd.Series, name: str, layout: Layout, least_text: float = np.inf) -> Column:
    """Numbers; or labels, if a share of at least `least_text` of the cells are not numbers."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(float)
    cells = cells.astype("string").str.strip().str.normalize("NFC").replace("", pd.NA)
    # Where commas are decimal, a point may mark thousands; swapping the two refuses it.
    swapped = cells.str.translate(str.maketrans(",.", ".,")) if layout.decimal == "," else cells
    numbers = pd.to_numeric(swapped, errors="coerce")
    wrong = np.flatnonzero(cells.notna() & numbers.isna())
    if not len(wrong):
        return numbers.to_numpy(float, na_value=np.nan)
    if len(wrong) >= least_text * cells.count():
        return cells.to_numpy(object, na_value=None)
    raise InputError(
        f"row {wrong[0] + 1} below the header, column {name!r}: {cells.iloc[wrong[0]]!r} is not a number. "
        f"Write numbers as 1234{layout.decimal}5, leave missing ones empty, and keep only rows of samples."
    )
