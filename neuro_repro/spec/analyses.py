"""The analyses and claims that a spec can name."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, field_validator

from neuro_repro.spec.base import Count, Index, Name, Settings, Share
from neuro_repro.spec.phase import History, Phase


class Analysis(Settings):
    measures: ClassVar[tuple[str, ...]]

    kind: str
    name: Name | None = None
    """Names the figure and its tables. The default is the kind."""
    title: str | None = Field(None, max_length=200)
    """The figure's title."""
    phase: Name | None = None
    """The phase to analyse. The default is every phase."""

    @property
    def label(self) -> str:
        return self.name or self.kind

    def phases_of(self, history: History) -> list[Phase]:
        return [phase for phase in history if self.phase in (None, phase.name)]


class LearningCurve(Analysis):
    """The score through training."""

    measures = ("area", "final", "time_to_criterion")

    kind: Literal["learning_curve"] = "learning_curve"
    """The kind of analysis."""
    window: Count | None = None
    """Scores in the centred moving average. The default is a 24th of the phase."""
    criterion: Share = 0.9
    """The smoothed score that counts as learned."""


class FinalScore(Analysis):
    """The score at the end of a phase, against the swept setting if there is one."""

    measures = ("score",)

    kind: Literal["final_score"] = "final_score"
    """The kind of analysis."""
    window: Count = 10
    """How many of the last scores are averaged."""


class LayerAnalysis(Analysis):
    layer: str = "latent"
    """`latent`, or a layer such as `encoder.conv1`, `encoder.linear1` or `value.output`."""
    at: Annotated[tuple[Index, ...], Field(min_length=1)] | Literal["last", "all"] = "last"
    """The checkpoints to analyse: `last`, `all`, or a list of episodes."""

    @field_validator("at", mode="wrap")
    @classmethod
    def _one_message(cls, value: Any, validate: Any) -> Any:
        try:
            return validate(value)
        except ValueError:
            raise ValueError(f"found {value!r}; write `last`, `all` or a list such as [0, 50]") from None

    def chosen(self, checkpoints: list[int]) -> list[int]:
        return (
            checkpoints
            if self.at == "all"
            else checkpoints[-1:]
            if self.at == "last"
            else sorted(set(self.at))
        )


class SilentUnits(LayerAnalysis):
    """The share of a layer's units that are active nowhere in the maze."""

    measures = ("silent",)

    kind: Literal["silent_units"] = "silent_units"
    """The kind of analysis."""
    threshold: float = Field(1e-4, gt=0)
    """A unit is silent if its positive activity, summed over all cells, is below this."""


class Similarity(LayerAnalysis):
    """The mean cosine between a layer's responses to two cells, over all pairs without a goal."""

    measures = ("cosine",)

    kind: Literal["similarity"] = "similarity"
    """The kind of analysis."""


class LatentMap(LayerAnalysis):
    """A layer's first three principal components, and how well its distances keep the maze's layout."""

    measures = ("layout",)

    kind: Literal["latent_map"] = "latent_map"
    """The kind of analysis."""
    seeds_shown: Annotated[Count, Field(le=12)] = 2
    """The first this many seeds are drawn. All are measured."""


AnyAnalysis = Annotated[
    LearningCurve | FinalScore | SilentUnits | Similarity | LatentMap, Field(discriminator="kind")
]


class Test(Settings):
    """A Wilcoxon signed-rank test over seeds, of one measure or of its difference between two conditions."""

    analysis: Name
    """The name of the analysis that gives the measure. Its last phase and checkpoint count."""
    measure: str
    """One of that analysis's measures."""
    of: Name
    """The condition."""
    minus: Name | None = None
    """A condition to subtract, seed by seed."""
    where: dict[str, Any] = Field(default_factory=dict)
    """The value of each swept key."""
    expect: Literal["above", "below"]
    """The side of `bound` on which the claim puts the result."""
    bound: float = 0.0
    """The value tested against."""


class Claim(Settings):
    """A statement and the tests that decide it."""

    paper: Name = "own"
    """Whose claim it is."""
    panel: Name
    """The figure panel that makes it."""
    claim: Annotated[
        str, BeforeValidator(lambda text: " ".join(text.split()) if isinstance(text, str) else text)
    ] = Field(pattern=r"^[^=+\-@]")
    """The statement, in words."""
    paper_value: float | None = None
    """The paper's value for the first test, which is the one reported beside it."""
    tests: tuple[Test, ...] = ()
    """All must hold, after Holm's correction. Without any, the claim is untested."""
