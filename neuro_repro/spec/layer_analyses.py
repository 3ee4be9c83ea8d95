"""The analyses that suit any layer of either agent, on any task."""

import hashlib
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from neuro_repro.spec.analyses import RecordedAnalysis
from neuro_repro.spec.base import Count, Index, Mistake
from neuro_repro.spec.phase import Phase
from neuro_repro.spec.plugin import Part

MOST_STEPS = 1_000_000


class AnyLayer(RecordedAnalysis):
    layer: str | None = None
    """A layer such as `encoder.linear1`. The default is the DQN's `latent`, or the A2C's `core`."""
    steps: Annotated[Count, Field(le=MOST_STEPS)] | None = None
    """How many steps of play are recorded. The default is each state of a grid, ring or corridor once,
    and otherwise 10,000 steps."""

    def layer_of(self, phase: Phase) -> str:
        return self.layer or phase.agent.main_layer

    @property
    def recordings(self) -> list[str]:
        return [f"{self.layer or 'main'}-play{self.steps or ''}"]


class Lesion(AnyLayer):
    """The score with some units silenced, beside that with as many random ones silenced."""

    measures = ("drop", "drop_beyond_random")

    kind: Literal["lesion"] = "lesion"
    """The kind of analysis."""
    units: Annotated[tuple[Index, ...], Field(min_length=1)] | None = None
    """The units to silence, from 0. In a convolution a unit is a channel. Without these, they are ranked."""
    rank_by: Literal["variance", "information", "evidence", "position"] = "variance"
    """What is silenced first: the units with most variance, with most Skaggs information about the place
    in a maze, or with the strongest correlation with one of the towers task's variables."""
    counts: Annotated[tuple[Count, ...], Field(min_length=1, max_length=50)] = (1, 2, 4)
    """The numbers of ranked units to silence."""
    controls: Annotated[Count, Field(le=100)] = 3
    """Random lesions of each size."""
    episodes: Annotated[Count, Field(le=100_000)] = 100
    """Test episodes after each lesion. They are the same for all."""

    @model_validator(mode="after")
    def _is_chosen_or_ranked(self) -> Self:
        if self.units and (stray := self.model_fields_set & {"rank_by", "counts"}):
            raise Mistake(
                "`units` are silenced together, without a ranking; remove one of the two", min(stray)
            )
        if self.units and len(set(self.units)) < len(self.units):
            raise Mistake("a unit is listed twice; keep one", "units")
        return self

    @property
    def sizes(self) -> list[int]:
        return [len(self.units)] if self.units else sorted(set(self.counts))

    @property
    def recordings(self) -> list[str]:
        options = self.model_dump_json(
            include={"steps", "units", "rank_by", "counts", "controls", "episodes"}
        )
        return [f"{self.layer or 'main'}-lesion-{hashlib.sha256(options.encode()).hexdigest()[:8]}"]


class OwnAnalysis(AnyLayer):
    """Stands for an analysis from a plug-in."""

    kind: Literal["own"] = "own"
    part: Part

    @property
    def label(self) -> str:
        return self.name or self.part.name

    @property
    def measures(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(self.part.build().measures)
