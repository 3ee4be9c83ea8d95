"""The base class and number types of every spec model."""

from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    WrapValidator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema


class Settings(BaseModel):
    """Immutable, refuses unknown keys, and takes each field's description from the docstring below it."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    def __hash__(self) -> int:
        return hash(self.model_dump_json())  # pydantic's own fails on a dict field.

    @classmethod
    def written_keys(cls) -> list[str]:
        """Those that a user writes."""
        fields = cls.model_fields.items()
        return [key for key, field in fields if SkipJsonSchema not in map(type, field.metadata)]

    @model_validator(mode="before")
    @classmethod
    def _note_model(cls, block: Any) -> Any:
        """A spec's block remembers what it was read as, so that an error can list the right keys."""
        if hasattr(block, "places"):
            block.model = cls
        return block


def _whole_number(value: Any) -> Any:
    """Lets a count be written as 2e7, and keeps Python's True from passing for 1."""
    if isinstance(value, bool):
        raise ValueError("a whole number is needed, not true or false")
    if isinstance(value, str):
        try:
            number = Decimal(value)
        except InvalidOperation:
            return value
        if number.is_finite() and number.adjusted() < 19 and number == number.to_integral_value():
            return int(number)
    return value


Count = Annotated[int, Field(ge=1), BeforeValidator(_whole_number)]
Index = Annotated[int, Field(ge=0), BeforeValidator(_whole_number)]
Reward = Annotated[float, Field(ge=-1e6, le=1e6)]
Share = Annotated[float, Field(ge=0, le=1)]


def _plain_name(name: str) -> str:
    if hidden := [char for char in name if not char.isprintable()]:
        raise ValueError(f"the name holds the invisible character {hidden[0]!r}; remove it")
    if name[0] in "=+-@":
        raise ValueError(
            f"a spreadsheet would take a name that starts with {name[0]} for a formula; reword it"
        )
    return name


Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80), AfterValidator(_plain_name)
]


def one_message(advice: str) -> WrapValidator:
    """For a field of several forms, where pydantic would object once for each."""

    def check(value: Any, validate: Any) -> Any:
        try:
            return validate(value)
        except ValueError:
            raise ValueError(f"found {value!r}; write {advice}") from None

    return WrapValidator(check)


class Mistake(ValueError):
    """Raised by a check of several fields, to point at the key (and the line of its text) to mend."""

    def __init__(self, message: str, *path: str | int, line: int = 0) -> None:
        super().__init__(message)
        self.path, self.line = path, line


def suggest(word: object, choices: Iterable[str]) -> str:
    choices = list(choices)
    nearest = get_close_matches(str(word).lower(), choices, 1)
    guess = f"Did you mean `{nearest[0]}`? " if nearest else ""
    return f"{guess}Choose from: {', '.join(choices) or '(none)'}"


def require(value: object, choices: Iterable[str], what: str, *path: str | int) -> None:
    choices = list(dict.fromkeys(choices))
    if value is not None and value not in choices:
        raise Mistake(f"there is no {what} `{value}`. {suggest(value, choices)}", *path)
