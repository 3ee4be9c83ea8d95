"""The analyses of a towers agent that a spec can name. All record it in PyBullet, with the sampled policy."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from neuro_repro.spec.analyses import Analysis, RecordedAnalysis
from neuro_repro.spec.base import Count, Mistake

Dimensions = Annotated[tuple[Annotated[Count, Field(le=20)], ...], Field(min_length=1)]


class FloorPlan(Analysis):
    """The maze from above, with the towers of one trial."""

    measures = ()
    tasks = ("towers",)

    kind: Literal["floor_plan"] = "floor_plan"
    """The kind of analysis."""


class TowersAnalysis(RecordedAnalysis):
    tasks = ("towers",)

    untrained: bool = False
    """Whether to analyse the agent's twin, with the weights that it had before any training."""


class Behaviour(TowersAnalysis):
    """Choices in fresh trials, against the numbers of towers."""

    measures = (
        "accuracy",
        "reward",
        "easy_accuracy",
        "errors_near_zero",
        "count_effect",
        "slope_t",
        "timeouts",
    )

    kind: Literal["behaviour"] = "behaviour"
    """The kind of analysis."""
    trials: Annotated[Count, Field(le=100_000)] = 1000
    """How many are played."""
    show: Literal["psychometric", "confusion"] = "psychometric"
    """Right turns by the difference in towers, or by both counts."""

    @property
    def recordings(self) -> list[str]:
        return [f"trials{self.trials}" + self.untrained * "-untrained"]


class ActivityAnalysis(TowersAnalysis):
    layer: Literal["encoder", "core"] = "core"
    """The encoder's output, or the GRU's state."""
    steps: Annotated[Count, Field(ge=2000, le=500_000)] = 50_000
    """How many are recorded."""
    stem_only: bool = False
    """Whether to leave out those of them that lie in the arms."""

    def recording_of(self, layer: str, untrained: bool) -> str:
        return f"{layer}-steps{self.steps}" + untrained * "-untrained"

    @property
    def recordings(self) -> list[str]:
        return [self.recording_of(self.layer, self.untrained)]


class Tuning(ActivityAnalysis):
    """Each unit's mean activity by evidence, position and luminance."""

    measures = ("monotonic_in_evidence", "monotonic_in_position", "rarer_sign")

    kind: Literal["tuning"] = "tuning"
    """The kind of analysis."""


class Manifold(ActivityAnalysis):
    """MIND, fitted to three quarters of the trials, beside PCA, shuffled time and the untrained twin."""

    measures = (
        *("index_ratio", "error_drop", "evidence_r", "position_r", "luminance_r", "luminance_gap"),
        *("full_evidence_r", "full_position_r", "full_luminance_r", "full_luminance_gain", "evidence_last"),
        *("off_perpendicular", "gradient_rank", "path_split", "tsne_gap"),
    )

    kind: Literal["manifold"] = "manifold"
    """The kind of analysis."""
    dims: Dimensions = (1, 2, 3, 5, 7)
    """The numbers of dimensions. Pictures show the first three of the largest."""
    first_units: Count | None = None
    """Analyse only this many of the layer's units. In the GRU, those with a `memory_span` come first."""
    trees: Annotated[Count, Field(le=1000)] = 100
    """Trees in MIND's forest."""
    landmarks: Annotated[Count, Field(ge=21, le=5000)] = 1000
    """The most states that MIND embeds."""
    tsne_points: Annotated[Count, Field(ge=100, le=20_000)] = 3000
    """The random steps that t-SNE is given."""
    controls: bool = True
    """`false` leaves out PCA, shuffled time and the twin, which are slow. No measure uses them."""
    show: Literal["embedding", "paths", "reconstruction", "decoding", "tsne"] = "embedding"
    """What to draw. Analyses that differ only in this are computed once."""

    @model_validator(mode="after")
    def _has_three_dimensions(self) -> Self:
        if 3 not in self.dims:
            raise Mistake("the measures are taken in three dimensions; add 3", "dims")
        return self

    @property
    def recordings(self) -> list[str]:
        return super().recordings + self.controls * [self.recording_of(self.layer, True)]
