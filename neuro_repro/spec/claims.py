"""Claims, and the tests over seeds that decide them."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from neuro_repro.spec.base import Mistake, Name, Settings


def _listed(names: Any) -> Any:
    return names if isinstance(names, list | tuple) else [names]


class Test(Settings):
    """A t-test over seeds: of one measure, or of its difference between two conditions."""

    analysis: Name
    """The name of the analysis that gives the measure. Its last phase and checkpoint count."""
    measure: str
    """One of that analysis's measures."""
    of: Annotated[tuple[Name, ...], Field(min_length=1), BeforeValidator(_listed, str | list[str])]
    """The condition. Given a list, each seed's slope along it is tested."""
    minus: Name | None = None
    """A condition to subtract, seed by seed."""
    every_seed: bool = False
    """For too few seeds to test: the result must hold, or fail, in each of at least five seeds."""
    paired: bool = True
    """`false` compares the two conditions by Welch's test, which suits excluded seeds."""
    across: str | None = None
    """A swept key. Each seed's slope along it is tested."""
    mean_over: dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]] = Field(
        default_factory=dict, max_length=1
    )
    """A swept key and some of its values. Each seed's mean over them is tested."""
    where: dict[str, Any] = Field(default_factory=dict)
    """The value of each other swept key."""
    expect: Literal["above", "below"]
    """The side of `bound` on which the claim puts the result."""
    bound: float = 0.0
    """The value tested against."""
    smallest_effect: float | None = None
    """A distance from `bound`. The claim is not reproduced if the interval falls short of it."""

    @model_validator(mode="after")
    def _is_one_comparison(self) -> Self:
        if not self.paired and (not self.minus or self.every_seed or self.across or len(self.of) > 1):
            raise Mistake("an unpaired test compares one condition with `minus`, and has no slope", "paired")
        if self.every_seed and self.smallest_effect is not None:
            raise Mistake("`every_seed` has only its `bound` to pass; remove this", "smallest_effect")
        if self.minus and len(self.of) > 1:
            raise Mistake("a slope along conditions has nothing to subtract; remove `minus`", "minus")
        if self.mean_over and (self.across or len(self.of) > 1):
            raise Mistake("a test takes either a mean or a slope; choose one", "mean_over")
        if self.across and len(self.of) > 1:
            raise Mistake("a slope runs along either conditions or a swept key; choose one", "across")
        return self

    @property
    def chosen(self) -> list[tuple[str, str, tuple[Any, ...]]]:
        """The field, swept key and values of each choice that `where` and `mean_over` make."""
        single = [("where", key, (value,)) for key, value in self.where.items()]
        return single + [("mean_over", key, values) for key, values in self.mean_over.items()]

    @property
    def swept_key(self) -> str | None:
        """The one along which a slope or a mean is taken."""
        return self.across or next(iter(self.mean_over), None)


class Claim(Settings):
    """A statement and the tests that decide it."""

    paper: Name = "own"
    """Whose claim it is."""
    panel: Name
    """The figure panel that makes it."""
    claim: str = Field(pattern=r"^[^=+\-@\s]")
    """The statement, in words."""
    paper_value: float | None = None
    """The paper's value for the first test."""
    smallest_effect: float | None = None
    """That of the first test. The default is half the way from its `bound` to `paper_value`."""
    tests: tuple[Test, ...] = ()
    """All must hold. Without any, the claim is untested."""

    @model_validator(mode="after")
    def _has_one_smallest_effect(self) -> Self:
        has_own = self.tests and (self.tests[0].every_seed or self.tests[0].smallest_effect is not None)
        if self.smallest_effect is not None and has_own:
            raise Mistake("the first test has its own, or needs none; remove this", "smallest_effect")
        return self

    @property
    def smallest_effects(self) -> list[float | None]:
        """For each test, as a distance."""
        effects = [test.smallest_effect for test in self.tests]
        if effects and effects[0] is None and not (first := self.tests[0]).every_seed:
            effects[0] = self.smallest_effect
            if self.smallest_effect is None and self.paper_value is not None:
                beyond = (1 if first.expect == "above" else -1) * (self.paper_value - first.bound)
                effects[0] = beyond / 2 if beyond > 0 else None
        return [effect and abs(effect) for effect in effects]
