"""Claims, and the tests over seeds that decide them."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from neuro_repro.spec.base import Mistake, Name, Settings


def _listed(names: Any) -> Any:
    return names if isinstance(names, list | tuple) else [names]


class Test(Settings):
    """A Wilcoxon signed-rank test over seeds: of one measure, or of its difference between two conditions."""

    analysis: Name
    """The name of the analysis that gives the measure. Its last phase and checkpoint count."""
    measure: str
    """One of that analysis's measures."""
    of: Annotated[tuple[Name, ...], Field(min_length=1), BeforeValidator(_listed, str | list[str])]
    """The condition. Given a list, each seed's slope along it is tested."""
    minus: Name | None = None
    """A condition to subtract, seed by seed."""
    every_seed: bool = False
    """For too few seeds to test: the result must hold, or fail, in each seed, or it is undecided."""
    paired: bool = True
    """`false` compares the two conditions by a Mann-Whitney test, which suits excluded seeds."""
    across: str | None = None
    """A swept key. Each seed's slope along it is tested."""
    where: dict[str, Any] = Field(default_factory=dict)
    """The value of each other swept key."""
    expect: Literal["above", "below"]
    """The side of `bound` on which the claim puts the result."""
    bound: float = 0.0
    """The value tested against."""

    @model_validator(mode="after")
    def _is_one_comparison(self) -> Self:
        if not self.paired and (not self.minus or self.every_seed or self.across or len(self.of) > 1):
            raise Mistake("an unpaired test compares one condition with `minus`, and has no slope", "paired")
        if self.minus and len(self.of) > 1:
            raise Mistake("a slope along conditions has nothing to subtract; remove `minus`", "minus")
        if self.across and len(self.of) > 1:
            raise Mistake("a slope runs along either conditions or a swept key; choose one", "across")
        return self


class Claim(Settings):
    """A statement and the tests that decide it."""

    paper: Name = "own"
    """Whose claim it is."""
    panel: Name
    """The figure panel that makes it."""
    claim: str = Field(pattern=r"^[^=+\-@\s]")
    """The statement, in words."""
    paper_value: float | None = None
    """The paper's value for the first test, which is the one reported beside it."""
    tests: tuple[Test, ...] = ()
    """All must hold, after Holm's correction. Without any, the claim is untested."""
