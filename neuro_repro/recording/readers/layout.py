"""Where a text table's names and samples lie, and how its cells are written."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import mode

from neuro_repro.errors import InputError

OPENING_LINES, OPENING_CHARACTERS = 200, 1_000_000
NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
# A comma that cannot be separating thousands.
DECIMAL_COMMA = re.compile(r"[-+]?(?![1-9]\d{0,2},\d{3}$)\d*,\d+(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    separator: str
    skipped: int  # the lines of titles, comments and names above the samples
    names: list[str]
    has_header: bool
    decimal: str


def find_layout(lines: Sequence[str], is_asked: Callable[[str], bool]) -> Layout:
    """The header is the line with the most names asked for, or else a first row that is no sample."""
    filled = [line for line in lines if line.strip()]
    if not filled:
        raise InputError("the file is empty.")
    body = filled[len(filled) // 2 :]
    separator = next((mark for mark in "\t;, " if _separates(mark, body)), ",")
    rows = [_cells(line, separator) for line in lines]
    words = [{cell for cell in row if cell and not NUMBER.fullmatch(cell)} for row in rows]
    fitness = [(sum(map(is_asked, own)), len(own)) for own in words]
    first, has_header = fitness.index(max(fitness)), True
    if not fitness[first][0]:
        width = mode(sum(map(bool, _cells(line, separator))) for line in body)
        titles = [
            bool(own) and sum(map(bool, row)) <= width / 2 for own, row in zip(words, rows, strict=True)
        ]
        titles = [is_title or not any(row) for is_title, row in zip(titles, rows, strict=True)]
        first = titles.index(False) if False in titles else 0
        while lines[first].startswith("#") and len(rows[first]) != width and first + 1 < len(rows):
            first += 1
        has_header = _is_header(rows[first], rows[first + 1 :])
    names = rows[first] if has_header else [str(number) for number in range(len(rows[first]))]
    skipped = first + has_header
    decimal = "," if any(DECIMAL_COMMA.fullmatch(cell) for row in rows[skipped:] for cell in row) else "."
    return Layout(separator, skipped, names, has_header, decimal)


def _cells(line: str, separator: str) -> list[str]:
    line = line.removeprefix("# ")  # as numpy.savetxt starts its header
    line = line.strip() if separator == " " else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _separates(mark: str, lines: Sequence[str]) -> bool:
    rows = [_cells(line, mark) for line in lines if mark in line]
    has_numbers = mark != " " or any(NUMBER.fullmatch(cell) for row in rows for cell in row)
    return 2 * sum(len(row) > 1 for row in rows) > len(lines) and has_numbers


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    """Names are words that their columns do not repeat, or the rising whole numbers of units."""
    numbers = [cell for cell in row if NUMBER.fullmatch(cell)]
    if not all(cell.isdecimal() for cell in numbers):
        return False
    if words := {pair for pair in enumerate(row) if pair[1] and pair[1] not in numbers}:
        return not numbers or not any(words.intersection(enumerate(other)) for other in below)
    counted = [int(cell) for cell in numbers]
    if len(counted) < 3 or any(one >= other for one, other in pairwise(counted)):
        return False
    has_fractions = any(re.search(r"[.,]\d", cell) for other in below for cell in other)
    return has_fractions or (len(counted) > 4 and counted[-1] - counted[0] == len(counted) - 1)
