"""Text tables with a row for each sample."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TextIO
from unicodedata import normalize

import numpy as np
import pandas as pd

from neuro_repro.errors import InputError
from neuro_repro.recording.readers.arrays import split_spikes
from neuro_repro.recording.readers.layout import OPENING_CHARACTERS, OPENING_LINES, find_layout
from neuro_repro.recording.readers.names import unknown_name
from neuro_repro.recording.readers.request import (
    Column,
    Request,
    check_activity_shape,
    check_bytes,
    check_size,
    listed,
)
from neuro_repro.recording.readers.source import Series, Source, Spikes, Traces

MISSING = ["", "nan", "na", "n/a", "#n/a", "<na>"]
NO_NUMBER = [*MISSING, "none", "null"]  # Among labels, these two are labels.
# What a pattern such as * does not take for a unit.
COUNTER = re.compile(r"(t|time|timestamp|second|frame|sample|index|trial)s?([ _]?\(?(m?s|sec)\)?)?", re.I)


class Table(Source):
    def __init__(self, opened: Callable[[], TextIO], request: Request) -> None:
        super().__init__()
        self._opened, self._request = opened, request
        self._patterns = listed(request.activity)
        self._asked = {_folded(name) for name in request.columns}
        worded = [_folded(pattern) for pattern in self._patterns if any(map(str.isalpha, pattern))]

        def is_asked(cell: str) -> bool:
            return _folded(cell) in self._asked or any(fnmatchcase(_folded(cell), each) for each in worded)

        with opened() as file:
            self.layout = find_layout(file.readlines(OPENING_CHARACTERS)[:OPENING_LINES], is_asked)
        self._place = {name: index for index, name in enumerate(self.layout.names)}
        self._twice = {name for name, count in Counter(self.layout.names).items() if count > 1}

    def populations(self, request: Request) -> list[Traces | Spikes]:
        if request.transpose and (self.layout.has_header or request.activity != "*"):
            raise InputError(
                '--transpose: a table with a row for each unit needs --activity "*" and no names.'
            )
        if request.spike_units:
            times = self.series("--activity", request.activity)
            owners = self.series("--spike-units", request.spike_units)
            return [Spikes(request.activity, split_spikes(request.activity, times, owners, request)[1])]
        taken = {self._spelt(name) for name in request.columns}
        units = [name for name in self._matching(str) or self._matching(_folded) if name not in taken]
        if counters := [name for name in units if COUNTER.fullmatch(name) and name not in self._patterns]:
            self.notes.append(f"Columns that are not taken for units: {', '.join(counters)}.")
            units = [name for name in units if name not in counters]
        if not units:
            raise unknown_name("--activity", request.activity, self.layout.names)
        shape = self._length, len(units)
        check_activity_shape(request.activity, shape[::-1] if request.transpose else shape)
        activity = np.column_stack([self._values(name, "--activity") for name in units])
        if request.transpose:
            return [Traces(request.activity, activity.T)]
        shown = units if len(units) <= 3 else [units[0], "...", units[-1]]
        self.notes.append(f"The activity is {len(units):,} columns: {', '.join(shown)}.")
        if not self.layout.has_header:
            self.notes.append("The table has no header, so its columns are numbered from 0.")
        return [Traces(request.activity, activity)]

    def series(self, option: str, name: str) -> Series:
        if (spelt := self._spelt(name)) is None:
            raise unknown_name(option, name, self.layout.names)
        return Series(self._values(spelt, "--labels" if name in self._request.labels else option))

    def _spelt(self, name: str) -> str | None:
        """Case counts only where it tells two columns apart."""
        alike = {known for known in self._place if _folded(known) == _folded(name)}
        return name if name in alike else alike.pop() if len(alike) == 1 else None

    def _matching(self, fold: Callable[[str], str]) -> list[str]:
        return [
            name
            for name in filter(None, self._place)
            if any(name == pattern or fnmatchcase(fold(name), fold(pattern)) for pattern in self._patterns)
        ]

    @cached_property
    def _length(self) -> int:
        with self._opened() as file:
            return max(sum(not line.isspace() for line in islice(file, self.layout.skipped, None)), 1)

    @cached_property
    def _rows(self) -> pd.DataFrame:
        """A row of empty cells is a missing sample. A blank line is nothing, unless there is one column."""
        layout = self.layout
        check_size("the table", (self._length, len(layout.names)))
        texts = [index for name, index in self._place.items() if _folded(name) in self._asked]
        with self._opened() as file, warnings.catch_warnings():
            for _ in range(layout.skipped):
                file.readline()
            warnings.simplefilter("error", pd.errors.ParserWarning)  # Otherwise pandas cuts long rows short.
            try:
                table = pd.read_csv(
                    file,
                    sep=r"\s+" if layout.separator == " " else layout.separator,
                    decimal=layout.decimal,
                    names=range(len(layout.names)),
                    dtype=dict.fromkeys(texts, str),
                    keep_default_na=False,
                    na_values=dict.fromkeys(range(len(layout.names)), ("", "NaN", "nan", "NA"))
                    | dict.fromkeys(texts, ("",)),
                    index_col=False,
                    skipinitialspace=True,
                    skip_blank_lines=len(layout.names) > 1,
                    float_precision="round_trip",
                )
            except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
                raise InputError(
                    f"the rows do not fit the {len(layout.names)} columns of line {max(layout.skipped, 1)}. "
                    f"Counting from the first sample: {str(error).strip()}"
                ) from None
        if (last := table.last_valid_index()) is None:
            raise InputError(f"there are no samples below the names in line {layout.skipped}.")
        return table.loc[:last]  # Spreadsheets leave rows of empty cells at the end.

    def _values(self, name: str, option: str) -> Column:
        if name in self._twice:
            raise InputError(f"line {self.layout.skipped}: two columns are named {name!r}. Rename one.")
        cells = self._rows[self._place[name]]
        if pd.api.types.is_numeric_dtype(cells):
            return cells.to_numpy(float)
        # Each distinct cell is read once.
        rows, distinct = pd.factorize(cells.astype("string").fillna(""))
        texts = pd.Series(distinct).str.strip().str.normalize("NFC")
        # Where commas are decimal, a point may mark thousands; swapping the two refuses it.
        swapped = texts.str.translate(str.maketrans(",.", ".,")) if self.layout.decimal == "," else texts
        numbers = pd.to_numeric(swapped, errors="coerce").to_numpy(float, na_value=np.nan)
        is_word = np.isnan(numbers) & ~texts.str.lower().isin(NO_NUMBER).to_numpy()
        wrong = np.flatnonzero(is_word[rows])
        is_text = len(wrong) > 0 and np.isnan(numbers).all() and option in ("--variables", "--spike-units")
        # Trials may be named 7, 7b and 8. A word in a single row is more likely a total.
        is_stray = len(wrong) == is_word.sum() > 0 and 10 * len(wrong) < len(rows)
        if is_text or option == "--labels" or (option == "--trials" and not is_stray):
            return texts.mask(texts.str.lower().isin(MISSING)).to_numpy(object, na_value=None)[rows]
        if len(wrong):
            raise InputError(
                f"row {wrong[0] + 1} below the header, column {name!r}: {texts[rows[wrong[0]]]!r} is not a "
                f"number. Write numbers as 1234{self.layout.decimal}5, leave missing ones empty, and keep "
                "only rows of samples. Name a variable of words and numbers in --labels."
            )
        return numbers[rows]


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()


@contextmanager
def open_table(path: Path, request: Request) -> Iterator[Table]:
    check_bytes(path.stat().st_size)
    yield Table(partial(path.open, encoding="utf-8-sig"), request)
