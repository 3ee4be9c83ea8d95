"""What analyses of saved agents share: which checkpoints, what is recorded of them, and reading that back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from neuro_repro.analyses.common.study import Study
from neuro_repro.measures.statistics import Floats
from neuro_repro.measures.tuning import cell_numbers
from neuro_repro.recording.format import Recording
from neuro_repro.spec.analysis import Analysis
from neuro_repro.spec.base import Count, Index, Mistake, one_message
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.phase import MOST_STEPS, Phase

PLACE_BINS = 20
Checkpoints = Annotated[tuple[Index, ...], Field(min_length=1)] | Literal["last", "all"]
Run = dict[str, Any]  # the labels of a row: condition, swept keys, phase, seed and checkpoint


@dataclass(frozen=True)
class Take:
    """One recording of a checkpoint."""

    layer: str
    steps: int | None  # None is each state once
    control: Literal["", "untrained", "shuffled"] = ""

    @property
    def file(self) -> str:
        parts = self.layer, f"steps{self.steps}" if self.steps else "", self.control
        return "-".join(filter(None, parts)) + ".npz"


class RecordedAnalysis(Analysis):
    compares: ClassVar[bool] = False  # an earlier checkpoint with a later one

    at: Annotated[Checkpoints | None, one_message("`last`, `all` or a list such as [0, 50]")] = None
    """The checkpoints to analyse: `last`, `all`, or a list of episodes. The default is `last`, or
    `all` where two are compared."""

    def takes(self, phase: Phase) -> list[Take]:
        return []

    def probe_file(self, phase: Phase) -> str | None:
        """In place of takes, an analysis may do something to the agent: `probe` then writes this file."""
        return None

    def probe(self, checkpoint: Checkpoint, path: Path) -> None:
        raise NotImplementedError

    def chosen(self, checkpoints: list[int]) -> list[int]:
        at = self.at or ("all" if self.compares else "last")
        chosen = checkpoints if at == "all" else checkpoints[-1:] if at == "last" else sorted(set(at))
        return sorted({chosen[0], chosen[-1]}) if self.compares else chosen

    def check(self, phase: Phase) -> None:
        chosen = self.chosen(phase.checkpoints)
        if unsaved := [episode for episode in chosen if episode not in phase.checkpoints]:
            raise Mistake(
                f"phase `{phase.name}` saves no checkpoint after episode {unsaved[0]}; its last is "
                f"{phase.checkpoints[-1]}. Give it a `checkpoint_every` that divides this, or write `last`",
                "at",
            )
        if self.compares and len(chosen) < 2:
            advice = f"Give phase `{phase.name}` a `checkpoint_every`"
            raise Mistake(f"`{self.kind}` compares two checkpoints. {advice}", "at")

    def check_offers(
        self, phase: Phase, needed: Sequence[str], offered: Sequence[str], key: str = "kind"
    ) -> None:
        if missing := [name for name in needed if name not in offered]:
            problem = f"`{self.kind}` needs the variable `{missing[0]}`, which `{phase.env.kind}` lacks"
            raise Mistake(f"{problem}. It has: {', '.join(offered)}", key)

    def sources(self, study: Study) -> Iterator[tuple[Run, Phase, Path, list[Path]]]:
        """Each chosen checkpoint's labels, phase and file, and the files of what is recorded of it."""
        for variant, seed in study.experiment.runs():
            for phase in self.phases_of(variant.phases):
                own = self.probe_file(phase)
                files = [own] if own else [take.file for take in self.takes(phase)]
                for number in self.chosen(phase.checkpoints):
                    run = variant.labels(phase) | {"seed": seed, "checkpoint": number}
                    stem = variant.stem(seed, phase, number)
                    paths = [study.out / f"recordings/{stem}-{file}" for file in files]
                    yield run, phase, study.out / variant.checkpoint_file(seed, phase, number), paths

    def recordings(self, study: Study) -> Iterator[tuple[Run, Recording]]:
        return ((run, Recording.load(paths[0])) for run, _, _, paths in self.sources(study))

    def before_and_after(self, study: Study) -> Iterator[tuple[Run, Recording, Recording]]:
        pairs = self.recordings(study)
        return ((run, before, after) for (_, before), (run, after) in zip(pairs, pairs, strict=True))


class LayerAnalysis(RecordedAnalysis):
    needs: ClassVar[tuple[str, ...]] = ()  # variables of the task
    needs_every_state: ClassVar[bool] = False  # once each, in the task's own order

    layer: str | None = None
    """A layer such as `encoder.linear1`. The default is the DQN's `latent`, or the A2C's `core`."""
    steps: Annotated[Count, Field(le=MOST_STEPS)] | None = None
    """How many steps of play are recorded. The default is 10,000; or for an agent without memory in a grid,
    ring or corridor, each state once."""

    def layer_of(self, phase: Phase) -> str:
        return self.layer or phase.agent.main_layer

    def layer_name(self, study: Study) -> str:
        """For a title."""
        phases = (phase for variant in study.experiment.variants for phase in self.phases_of(variant.phases))
        return " or ".join(dict.fromkeys(map(self.layer_of, phases)))

    def needed(self, phase: Phase) -> Sequence[str]:
        """`needs`, and those that its settings add."""
        return self.needs

    def takes(self, phase: Phase) -> list[Take]:
        return [Take(self.layer_of(phase), phase.recorded_steps(self.steps))]

    def check(self, phase: Phase) -> None:
        task, is_played = phase.env, phase.recorded_steps(self.steps)
        if needed := self.needed(phase):
            played = [*task.played_variables, *task.trial_variables] if is_played else []
            self.check_offers(phase, needed, [*task.variables, *played])
        if self.needs_every_state and is_played:
            raise Mistake(
                f"`{self.kind}` needs each state once: an agent without memory, and no `steps`", "kind"
            )
        phase.check_recording(self.layer_of(phase), self.steps)
        super().check(phase)


class PlayAnalysis(LayerAnalysis):
    """Relates a layer's activity during play to some variables."""

    steps: Annotated[Count, Field(ge=2000, le=500_000)] = 50_000
    """How many steps of play are recorded."""
    variables: Annotated[tuple[str, ...], Field(min_length=1, max_length=8)] | None = None
    """The task's variables to take. The default for the towers is evidence, position and luminance."""
    untrained: bool = False
    """Whether to analyse the agent's twin, with the weights that it had before any training."""
    stem_only: bool = False
    """Whether to leave out the steps in the towers task's arms."""

    def variables_in(self, phase: Phase) -> list[str]:
        if not (names := self.variables or phase.env.main_variables):
            choices = ", ".join([*phase.env.variables, *phase.env.played_variables])
            raise Mistake(f"`{self.kind}` needs `variables` on this task. Choose from: {choices}")
        return list(dict.fromkeys(names))

    def needed(self, phase: Phase) -> Sequence[str]:
        return self.variables_in(phase) + self.stem_only * ["in_arms"]

    def takes(self, phase: Phase) -> list[Take]:
        return [Take(self.layer_of(phase), self.steps, "untrained" if self.untrained else "")]

    def layer_name(self, study: Study) -> str:
        return super().layer_name(study) + self.untrained * ", untrained"

    def analysed_steps(self, path: Path) -> Recording:
        recording = Recording.load(path)
        return recording.where(recording.variables["in_arms"] == 0) if self.stem_only else recording

    @property
    def steps_note(self) -> str:
        return f"{self.steps:,} steps" + self.stem_only * ", less those in the arms"


def by_place(recording: Recording, axes: Sequence[str] = ("row", "column")) -> tuple[Recording, Floats]:
    """The mean activity in each visited cell of two variables, named `row` and `column`; and the visits."""
    variables = recording.variables
    if tuple(axes) == ("row", "column") and len(set(recording.trial)) == len(recording.trial) == len(
        set(zip(variables["row"], variables["column"], strict=True))
    ):
        return recording, np.ones(len(recording.trial))  # each state once
    recording = recording.where(np.isfinite(variables[axes[0]] + 1.0 * variables[axes[1]]))
    cells = np.column_stack([cell_numbers(recording.variables[name], PLACE_BINS) for name in axes])
    cells, first, place, visits = np.unique(cells, True, True, True, axis=0)
    sums = np.zeros((len(cells), recording.activity.shape[1]))
    np.add.at(sums, place, recording.activity)
    is_goal = recording.variables.get("goal", np.zeros(len(place)))[first] == 1
    places = {"row": cells[:, 0], "column": cells[:, 1], "goal": is_goal}
    return Recording((sums / visits[:, None]).astype(np.float32), np.arange(len(cells)), places), visits * 1.0
