"""What all analyses share, and those that need no recording."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from neuro_repro.spec.base import Count, Index, Mistake, Name, Settings
from neuro_repro.spec.phase import History, Phase

WINDOW = 5


class Analysis(Settings):
    measures: ClassVar[tuple[str, ...]]
    tasks: ClassVar[tuple[str, ...]] = ()  # the kinds that it suits; none means all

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


class CurveAnalysis(Analysis):
    of: Literal["score", "reward", "length"] = "score"
    """What is followed through training: the score, or the mean return or steps of the episodes behind it."""


class CriterionAnalysis(CurveAnalysis):
    window: Count | None = None
    """How many scores `jump_start`, `final` and each window of `time_to_criterion` average; 5 by default.
    A learning curve is drawn with this moving average too, by default of a 24th of the phase."""
    criterion: float | None = None
    """The mean of a window that counts as learned: at least this, or for `length` at most. For the score the
    default is 0.9. For the others there is none, and so no time to criterion."""

    @model_validator(mode="after")
    def _is_a_score(self) -> Self:
        if self.of == "score" and not 0 <= (self.criterion or 0) <= 1:
            raise Mistake("a score lies from 0 to 1; choose a criterion there", "criterion")
        return self

    @property
    def measured_window(self) -> int:
        return self.window or WINDOW

    @property
    def threshold(self) -> float | None:
        return 0.9 if self.criterion is None and self.of == "score" else self.criterion


class LearningCurve(CriterionAnalysis):
    """The score through training."""

    measures = ("area", "final", "time_to_criterion")

    kind: Literal["learning_curve"] = "learning_curve"
    """The kind of analysis."""
    each_seed: bool = False
    """Whether to draw each seed's curve in place of the interval's band."""


class FinalScore(CurveAnalysis):
    """The score at the end of a phase, against the swept setting if there is one."""

    measures = ("score",)

    kind: Literal["final_score"] = "final_score"
    """The kind of analysis."""
    window: Count = WINDOW
    """How many of the last scores are averaged."""


class Transfer(CriterionAnalysis):
    """Jump-start, area under the curve and time to criterion, each condition against a baseline."""

    measures = ("jump_start", "area", "time_to_criterion")

    kind: Literal["transfer"] = "transfer"
    """The kind of analysis."""
    baseline: Name | None = None
    """The condition that the others are compared with. The default is the first."""

    def phases_of(self, history: History) -> list[Phase]:
        """By default every phase after the first."""
        return super().phases_of(history if self.phase else history[1:] or history)


class NetworkDiagram(Analysis):
    """A drawing of the first condition's networks."""

    measures = ()

    kind: Literal["network"] = "network"
    """The kind of analysis."""


class RecordedAnalysis(Analysis):
    compares: ClassVar[bool] = False  # an earlier checkpoint with a later one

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
    @abstractmethod
    def recordings(self) -> list[str]:
        """Names what has to be recorded."""

    def chosen(self, checkpoints: list[int]) -> list[int]:
        at = self.at or ("all" if self.compares else "last")
        chosen = checkpoints if at == "all" else checkpoints[-1:] if at == "last" else sorted(set(at))
        return sorted({chosen[0], chosen[-1]}) if self.compares else chosen
