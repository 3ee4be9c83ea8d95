"""What every kind of analysis offers."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from pydantic import Field

from neuro_repro.spec.base import Name
from neuro_repro.spec.kinds import Kind
from neuro_repro.spec.phase import History, Phase


class Analysis(Kind):
    home = "analyses/[!_]*.py"
    measures: ClassVar[tuple[str, ...]] = ()  # what claims can test
    answers_first: ClassVar[bool] = False  # in the report

    name: Name | None = None
    """Names the figure and its tables. The default is the kind."""
    title: str | None = Field(None, max_length=200)
    """The figure's title."""
    phase: Name | None = None
    """The phase to analyse. The default is every phase."""
    shown: tuple[Name, ...] = ()
    """The conditions to draw. The default is all; all are measured."""

    @abstractmethod
    def findings(self, study: Any) -> Any:
        """Its chart, and its measures of each run."""

    @property
    def label(self) -> str:
        return self.name or self.kind

    @property
    def baseline_condition(self) -> str | None:
        """What the others are compared with, if not the first."""
        return None

    def shows(self, condition: str) -> bool:
        return not self.shown or condition in self.shown

    def phases_of(self, history: History) -> list[Phase]:
        return [phase for phase in history if self.phase in (None, phase.name)]

    def measures_in(self, phase: Phase) -> Sequence[str]:
        return self.measures

    def lacking(self) -> dict[str, str]:
        """Measures that its settings leave out, each with the setting that would add it."""
        return {}

    def check(self, phase: Phase) -> None:
        """Raises a Mistake if it cannot analyse this phase."""
