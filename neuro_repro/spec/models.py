"""A spec as it is written. Blocks of agent and environment settings are checked once merged."""

from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field, field_validator

from neuro_repro.spec.analysis import Analysis
from neuro_repro.spec.base import Count, Index, Name, Settings
from neuro_repro.spec.claims import Claim
from neuro_repro.spec.kinds import AnyKind
from neuro_repro.spec.phase import MEMORY_GB, Schedule

SPEC_FORMAT = 1
MAX_RUNS = 100_000

T = TypeVar("T")
# A key with nothing under it changes nothing.
Block = Annotated[T, BeforeValidator(lambda value: {} if value is None else value)]
Changes = Block[dict[str, Any]]


class Setup(Settings):
    agent: Changes = Field(default_factory=dict)
    """Settings of the agent."""
    env: Changes = Field(default_factory=dict)
    """Settings of the task."""


class PhaseEntry(Setup, Schedule):
    """A stretch of training. Its `agent` and `env` settings hold until a later phase changes them."""


class Condition(Setup):
    """One arm of the experiment. Conditions with the same seed share maze, goal and initial weights."""

    phases: Block[dict[str, Changes]] = Field(default_factory=dict)
    """Changes to single phases, by the phase's name."""


class Spec(Setup):
    """An experiment."""

    format: Count = SPEC_FORMAT
    """The version of the spec language."""
    name: Name
    """The experiment's name."""
    description: str = ""
    """A few words for the top of the report."""
    plugin: str | None = None
    """A Python file, relative to the spec, that adds losses, tasks, agents or analyses.
    Loading the spec runs it."""
    start_from: str | None = None
    """A checkpoint, relative to the spec, that gives the first weights. Its settings are defaults, which the
    spec overrides. `{seed}` stands for the run's seed."""
    memory_gb: float = Field(MEMORY_GB, gt=0, le=10_000)
    """A run whose estimated memory is more than this is refused. Each worker holds one such run."""
    seeds: Annotated[Count, Field(le=MAX_RUNS)] = 4
    """How many seeds each condition runs with."""
    first_seed: Annotated[Index, Field(le=10**9)] = 0
    """They count from here. Fresh seeds suit a test that was chosen after seeing results."""
    conditions: Block[dict[Name, Block[Condition]]] = Field(default_factory=dict)
    """The arms to compare, by name. Without any there is one, called `default`."""
    sweep: Block[dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]]] = Field(default_factory=dict)
    """Dotted keys under `agent`, `env` or `phases`, each with a list of values. Every combination runs.
    Keys joined by commas vary together, and each value is then a list."""
    phases: tuple[PhaseEntry, ...] = Field(min_length=1, max_length=100)
    """The phases that each run goes through, in order."""
    scales: Block[dict[str, Changes]] = Field(default_factory=dict)
    """Sizes of the experiment for `--scale`: by name, the dotted keys to set."""
    analyses: tuple[Annotated[Analysis, AnyKind()], ...] = ()
    """What to measure and draw. Without any, learning curves, and transfer if there are several phases."""
    claims: tuple[Claim, ...] = ()
    """Statements to test over seeds."""

    @property
    def seed_range(self) -> range:
        return range(self.first_seed, self.first_seed + self.seeds)

    @property
    def swept(self) -> list[str]:
        """Each axis of the sweep, by its first key."""
        return [keys.split(",")[0].strip() for keys in self.sweep]

    @field_validator("format")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version > SPEC_FORMAT:
            raise ValueError(f"this version reads format {SPEC_FORMAT}, not {version}; upgrade neuro-repro")
        return version
