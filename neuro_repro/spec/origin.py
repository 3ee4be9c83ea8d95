"""Starting from saved agents. The spec overrides their settings, and their weights must fit."""

from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from neuro_repro.errors import InputError
from neuro_repro.spec.base import Mistake
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.document import Mapping, Place, as_document
from neuro_repro.spec.edits import with_assignment
from neuro_repro.spec.explain import located, validated
from neuro_repro.spec.layers import Layer
from neuro_repro.spec.phase import Phase, Source
from neuro_repro.spec.plugin import Plugin


class Origin:
    """The checkpoints that `start_from` names."""

    def __init__(self, pattern: Path, seeds: range, plugin: Plugin | None, place: Place) -> None:
        self.sources: dict[int, Source] = {}
        self._own_seeds, known = dict[int, int](), dict[Path, tuple[int, str]]()
        for seed in seeds:
            path = Path(str(pattern).replace("{seed}", str(seed))).absolute()
            if path not in known:
                try:
                    checkpoint = Checkpoint.load(path, plugin)
                except InputError as error:
                    raise InputError(f"{place}: start_from: {error}") from None
                if known and (
                    checkpoint.phase.agent != self.phase.agent or checkpoint.phase.env != self.phase.env
                ):
                    raise InputError(
                        f"{place}: {path.name} has other settings than the first seed's checkpoint."
                    )
                self.phase: Phase = checkpoint.phase
                known[path] = checkpoint.seed, checkpoint.sha256
            self._own_seeds[seed], self.sources[seed] = known[path][0], Source(path, known[path][1])
        self.settings = written_settings(self.phase, place)

    def check(self, phase: Phase) -> None:
        check_fits(self.phase, phase)
        if phase.env.has_few_states and self.phase.env.states:
            for seed, own in ((seed, own) for seed, own in self._own_seeds.items() if seed != own):
                then, now = self.phase.env.mdp(own), self.phase.env.mdp(seed)
                if not (
                    np.array_equal(then.images, now.images) and np.array_equal(then.rewards, now.rewards)
                ):
                    problem = f"seeds draw their own tasks, and seed {seed} would get the agent of seed {own}"
                    raise Mistake(
                        f"{problem}. Write {{seed}} in `start_from`, or set `first_seed` and `seeds: 1`"
                    )


def written_settings(phase: Phase, place: Place) -> Mapping:
    return as_document({"agent": phase.agent.as_written(), "env": phase.env.as_written()}, place)


def check_fits(saved: Phase, phase: Phase) -> None:
    if phase.agent.kind != saved.agent.kind:
        raise Mistake(f"the checkpoint holds a `{saved.agent.kind}` agent; write that", "agent", "kind")
    if phase.env.shows_like(saved.env):
        phase.env.check_follows(saved.env)
    for name, layers in phase.networks.items():
        for ours, theirs in zip_longest(layers, saved.networks.get(name, layers)):
            if ours != theirs and name not in phase.reset:
                raise Mistake(
                    f"the layer `{name}.{(ours or theirs).name}` is {_size(theirs)} in the checkpoint, and "
                    f"{_size(ours)} here. Keep its sizes, or in a phase that learns, add `{name}` to `reset`"
                )


def _size(layer: Layer | None) -> str:
    if not layer:
        return "missing"
    window = " with a kernel of {}x{} and a stride of {}".format(*layer.window, layer.stride)
    inputs = layer.inputs * (1 if layer.is_map else layer.taps)
    return f"a {layer.kind} layer from {inputs} to {layer.outputs}" + window * layer.is_map


def with_task_changed(checkpoint: Checkpoint, assignments: Any, plugin: Plugin | None) -> Checkpoint:
    """For `--set env.KEY=VALUE`."""
    place, saved = Place("the checkpoint"), checkpoint.phase
    document = written_settings(saved, place)
    for assignment in assignments:
        if assignment.partition("=")[0].partition(".")[0].strip() != "env":
            raise InputError(f"--set {assignment}: only the task can change here, as in --set env.delay=40.")
        document = with_assignment(document, assignment, place.source)
    unchanged = {"name": saved.name, "agent": saved.agent, saved.unit: saved.length, "learn": saved.learn}
    document.take(as_document(unchanged, place), *unchanged)
    phase = validated(Phase, document, place, plugin)
    try:
        check_fits(saved, phase)
        phase.env.check_trainable()
    except Mistake as mistake:
        raise located(mistake, document, place) from None
    return Checkpoint(checkpoint.weights, phase, checkpoint.seed)
