"""The analyses of a DQN's layers that a spec can name."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from neuro_repro.spec.analyses import RecordedAnalysis
from neuro_repro.spec.base import Count


class LayerAnalysis(RecordedAnalysis):
    tasks: ClassVar[tuple[str, ...]] = ("grid", "ring")

    layer: str = "latent"
    """`latent`; `prediction`, the predicted next latent state; or a layer such as `encoder.pool1`."""

    @property
    def recordings(self) -> list[str]:
        return [self.layer]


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
    tasks = ("grid", "ring", "corridor")

    kind: Literal["similarity"] = "similarity"
    """The kind of analysis."""
    cells: Literal["all", "corners"] = "all"
    """All cells but the goals, or in a maze the cells nearest to the four corners."""


class LatentMap(LayerAnalysis):
    """A layer's first three principal components, and how well its distances keep the maze's layout."""

    measures = ("layout", "goal_expansion")

    kind: Literal["latent_map"] = "latent_map"
    """The kind of analysis."""
    seeds_shown: Annotated[Count, Field(le=12)] = 2
    """The first this many seeds are drawn. All are measured."""


class PlaceFields(LayerAnalysis):
    """The fields of a layer's units, negative activity set to 0, ranked by Skaggs information."""

    measures = ("information", "coherence", "place_cells")

    kind: Literal["place_fields"] = "place_fields"
    """The kind of analysis."""
    seeds_shown: Annotated[Count, Field(le=12)] = 3
    """The first this many seeds are drawn. All are measured."""
    units_shown: Annotated[Count, Field(le=100)] = 4
    """How many of each seed's most informative units are drawn."""


class FieldShift(LayerAnalysis):
    """How far each unit's peak moves along the ring from the first chosen checkpoint to the last, in laps."""

    measures = ("median_shift", "mean_shift", "skew_change")
    tasks = ("ring",)
    compares = True

    kind: Literal["field_shift"] = "field_shift"
    """The kind of analysis."""
    show: Literal["shifts", "fields"] = "shifts"
    """The distribution of shifts, or the fields of the first seed's two most informative units."""


class RewardPeaks(LayerAnalysis):
    """Where on the ring the units peak, in laps from the reward. By chance their mean distance is 0.25."""

    measures = ("distance", "median_offset", "distance_minus_shuffled")
    tasks = ("ring",)

    kind: Literal["reward_peaks"] = "reward_peaks"
    """The kind of analysis."""
    shuffled: bool = False
    """Adds a control in which each array of weights in the layer's own network is shuffled."""

    @property
    def recordings(self) -> list[str]:
        return [self.layer, *[f"{self.layer}-shuffled"] * self.shuffled]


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
    def recordings(self) -> list[str]:
        return [f"{self.layer}-walk{self.steps}"]


class PreferenceSwap(LayerAnalysis):
    """Li & DiCarlo's exposure: cells that a unit prefers are linked to others, and it is measured again."""

    measures = ("swap_minus_far", "change_at_swap", "preferred_change", "other_change")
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
    def recordings(self) -> list[str]:
        return [f"{self.layer}-swap{self.updates}"]


class Selectivity(LayerAnalysis):
    """Each unit's preference for the vertical grating, at the first chosen checkpoint and the last."""

    measures = ("shift", "vertical_gain", "angled_gain", "vertical_minus_angled_gain")
    tasks = ("corridor",)
    compares = True

    kind: Literal["selectivity"] = "selectivity"
    """The kind of analysis."""
    show: Literal["distribution", "shares"] = "distribution"
    """The distribution of selectivity, or the shares of units beyond 1 and -1."""
