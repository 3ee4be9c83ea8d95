"""The analyses that a spec can name."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator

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
    shown: tuple[Name, ...] = ()
    """The conditions to draw. The default is all; all are measured."""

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


class Transfer(Analysis):
    """Jump-start, area under the curve and time to criterion, each condition against a baseline."""

    measures = ("jump_start", "area", "time_to_criterion")

    kind: Literal["transfer"] = "transfer"
    """The kind of analysis."""
    baseline: Name | None = None
    """The condition that the others are compared with. The default is the first."""
    window: Count = 5
    """Scores that are averaged: the first ones for the jump-start, and a moving window for the criterion."""
    criterion: Share = 0.9
    """The smoothed score that counts as learned."""

    def phases_of(self, history: History) -> list[Phase]:
        """By default every phase after the first."""
        return super().phases_of(history if self.phase else history[1:] or history)


class NetworkDiagram(Analysis):
    """A drawing of the first condition's networks."""

    measures = ()

    kind: Literal["network"] = "network"
    """The kind of analysis."""


class LayerAnalysis(Analysis):
    tasks: ClassVar[tuple[str, ...]] = ("grid", "ring")
    compares: ClassVar[bool] = False  # an earlier checkpoint with a later one

    layer: str = "latent"
    """`latent`; `prediction`, the predicted next latent state; or a layer such as `encoder.pool1`."""
    at: Annotated[tuple[Index, ...], Field(min_length=1)] | Literal["last", "all"] | None = None
    """The checkpoints to analyse: `last`, `all`, or a list of episodes. The default is `last`, or
    `all` where two are compared."""

    @field_validator("at", mode="wrap")
    @classmethod
    def _one_message(cls, value: Any, validate: Any) -> Any:
        try:
            return validate(value)
        except ValueError:
            raise ValueError(f"found {value!r}; write `last`, `all` or a list such as [0, 50]") from None

    @property
    def recording(self) -> str:
        """Names what has to be recorded."""
        return self.layer

    def chosen(self, checkpoints: list[int]) -> list[int]:
        at = self.at or ("all" if self.compares else "last")
        chosen = checkpoints if at == "all" else checkpoints[-1:] if at == "last" else sorted(set(at))
        return sorted({chosen[0], chosen[-1]}) if self.compares else chosen


class SilentUnits(LayerAnalysis):
    """The share of a layer's units that are active nowhere in the task."""

    measures = ("silent",)
    tasks = ("grid", "ring", "corridor")

    kind: Literal["silent_units"] = "silent_units"
    """The kind of analysis."""
    threshold: float = Field(1e-4, gt=0)
    """A unit is silent if its positive activity, summed over all cells, is below this."""


class Similarity(LayerAnalysis):
    """The mean cosine between a layer's responses to two cells, over all pairs."""

    measures = ("cosine",)

    kind: Literal["similarity"] = "similarity"
    """The kind of analysis."""
    cells: Literal["all", "corners"] = "all"
    """All cells but the goals, or the cells nearest to the four corners."""


class LatentMap(LayerAnalysis):
    """A layer's first three principal components, and how well its distances keep the maze's layout."""

    measures = ("layout",)

    kind: Literal["latent_map"] = "latent_map"
    """The kind of analysis."""
    seeds_shown: Annotated[Count, Field(le=12)] = 2
    """The first this many seeds are drawn. All are measured."""


class PlaceFields(LayerAnalysis):
    """The fields of a layer's units, negative activity set to 0, ranked by Skaggs information."""

    measures = ("information",)

    kind: Literal["place_fields"] = "place_fields"
    """The kind of analysis."""
    seeds_shown: Annotated[Count, Field(le=12)] = 3
    """The first this many seeds are drawn. All are measured."""
    units_shown: Annotated[Count, Field(le=100)] = 4
    """How many of each seed's most informative units are drawn."""


class FieldShift(LayerAnalysis):
    """How far each unit's peak moves along the ring from the first chosen checkpoint to the last, in laps."""

    measures = ("median_shift", "mean_shift")
    tasks = ("ring",)
    compares = True

    kind: Literal["field_shift"] = "field_shift"
    """The kind of analysis."""
    show: Literal["shifts", "fields"] = "shifts"
    """The distribution of shifts, or the fields of seed 0's two most informative units."""


class RewardPeaks(LayerAnalysis):
    """Where on the ring the units peak, in laps from the reward. By chance their mean distance is 0.25."""

    measures = ("distance", "median_offset")
    tasks = ("ring",)

    kind: Literal["reward_peaks"] = "reward_peaks"
    """The kind of analysis."""


class Splitting(LayerAnalysis):
    """The cosine between a layer's activity before left and right turns, along the T-maze's stem."""

    measures = ("end_minus_middle", "start_minus_middle")
    tasks = ("t_maze",)

    kind: Literal["splitting"] = "splitting"
    """The kind of analysis."""
    steps: Annotated[Count, Field(le=100_000)] = 500
    """The length of the greedy run that is recorded."""
    least_return: float = 400.0
    """A seed that earns less in that run is left out, and counted."""

    @property
    def recording(self) -> str:
        return f"{self.layer}-walk{self.steps}"


class PreferenceSwap(LayerAnalysis):
    """Li & DiCarlo's exposure: cells that a unit prefers are linked to others, and it is measured again."""

    measures = ("swap_minus_far", "change_at_swap")
    tasks = ("grid",)

    kind: Literal["preference_swap"] = "preference_swap"
    """The kind of analysis."""
    updates: Annotated[Count, Field(le=10_000)] = 4
    """Updates on the swapped sequences, with a new Adam at a rate of 0.001."""
    show: Literal["change", "responses"] = "change"
    """The change of preference at each position, or the responses of the first seeds' units."""
    seeds_shown: Annotated[Count, Field(le=12)] = 2
    """How many seeds' responses are drawn."""

    @property
    def recording(self) -> str:
        return f"{self.layer}-swap{self.updates}"


class Selectivity(LayerAnalysis):
    """Each unit's preference for the vertical grating, at the first chosen checkpoint and the last."""

    measures = ("shift", "vertical_gain", "angled_gain", "vertical_minus_angled_gain")
    tasks = ("corridor",)
    compares = True

    kind: Literal["selectivity"] = "selectivity"
    """The kind of analysis."""
    show: Literal["distribution", "shares"] = "distribution"
    """The distribution of selectivity, or the shares of units beyond 1 and -1."""


AnyAnalysis = Annotated[
    LearningCurve
    | FinalScore
    | Transfer
    | NetworkDiagram
    | SilentUnits
    | Similarity
    | LatentMap
    | PlaceFields
    | FieldShift
    | RewardPeaks
    | Splitting
    | PreferenceSwap
    | Selectivity,
    Field(discriminator="kind"),
]
