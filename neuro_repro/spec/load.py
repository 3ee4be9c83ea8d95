"""From a file, a scale and `--set` assignments to a checked experiment."""

from collections.abc import Sequence
from pathlib import Path

from neuro_repro.errors import InputError
from neuro_repro.spec.base import Mistake
from neuro_repro.spec.confounds import check_controls_survive
from neuro_repro.spec.document import Mapping, Place, read_document
from neuro_repro.spec.edits import with_assignment, with_value
from neuro_repro.spec.expand import expand
from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.explain import located, suggest
from neuro_repro.spec.models import Spec
from neuro_repro.spec.references import check_distinct, check_references
from neuro_repro.spec.resolve import Resolver

SCALES = ("smoke", "standard", "paper")
SMOKE_SEEDS = 2
SMOKE_ANALYSES = {
    "trials": 10,
    "episodes": 10,
    "steps": 2000,
    "trees": 3,
    "landmarks": 60,
    "tsne_points": 100,
}
SMOKE_LENGTHS = {"episodes": 4, "steps": 20_480}


def load_experiment(path: Path, scale: str = "standard", assignments: Sequence[str] = ()) -> Experiment:
    document, top = read_document(path), Place(str(path), 1)
    assigned = _assigned(document, assignments, top)
    resolver = Resolver(assigned, path.parent)
    own_scales = resolver.spec(assigned, top).scales
    scales = list(dict.fromkeys([*SCALES, *own_scales]))
    if scale not in scales:
        raise InputError(f"{path}: there is no scale `{scale}`. {suggest(scale, scales)}.")
    experiment = _build(
        _assigned(_scaled(document, scale, resolver, top), assignments, top), scale, resolver, top
    )
    _check_assignments(document, assignments, experiment, resolver, top)
    if not assignments:  # A mistake in another scale should not wait for the day that it is used.
        for other in own_scales:
            if other != scale:
                _build(_scaled(document, other, resolver, top), other, resolver, top)
    return experiment


def _check_assignments(
    document: Mapping, assignments: Sequence[str], experiment: Experiment, resolver: Resolver, top: Place
) -> None:
    for assignment in assignments:
        if assignment.strip().startswith("scales"):
            key = assignment.partition("=")[0].strip()
            raise InputError(
                f"{top.source}: --set comes after the scale, so `{key}` would change nothing. "
                "Set the key itself."
            )
    shared = [a for a in assignments if a.strip().startswith(("agent", "env", "phases"))]
    if shared and len(experiment.conditions) > 1:
        rest = [assignment for assignment in assignments if assignment not in shared]
        try:
            unchanged = _assigned(_scaled(document, experiment.scale, resolver, top), rest, top)
            written = _build(unchanged, experiment.scale, resolver, top)
        except InputError:  # The assignments complete the spec, so there is nothing to compare with.
            return
        check_controls_survive(written.variants, experiment.variants, Place(top.source), ", ".join(shared))


def _assigned(document: Mapping, assignments: Sequence[str], top: Place) -> Mapping:
    for assignment in assignments:
        document = with_assignment(document, assignment, top.source)
    return document


def _scaled(document: Mapping, scale: str, resolver: Resolver, top: Place) -> Mapping:
    changes = (document.get("scales") or {}).get(scale) or Mapping()
    if scale == "smoke":
        document = _shrunk(document, resolver.spec(document, top), top)
    if "plugin" in changes:
        raise InputError(f"{changes.places['plugin']}: a scale cannot change the plug-in; remove this key.")
    for key, value in changes.items():
        document = with_value(document, key.split("."), value, changes.places[key])
    return document


def _shrunk(document: Mapping, spec: Spec, top: Place) -> Mapping:
    place = Place(f"{top.source}, --scale smoke")
    changes: dict[str, object] = {"seeds": min(spec.seeds, SMOKE_SEEDS)}
    for index, phase in enumerate(spec.phases):
        for unit, most in SMOKE_LENGTHS.items():
            if length := getattr(phase, unit):
                changes[f"phases.{index}.{unit}"] = min(length, most)
    for name, condition in spec.conditions.items():
        for phase_name, settings in condition.phases.items():
            for unit in settings.keys() & SMOKE_LENGTHS.keys():
                changes[f"conditions.{name}.phases.{phase_name}.{unit}"] = SMOKE_LENGTHS[unit]
    for index, analysis in enumerate(spec.analyses):
        if isinstance(getattr(analysis, "at", None), tuple):
            changes[f"analyses.{index}.at"] = "all"
        for key, most in SMOKE_ANALYSES.items():
            if getattr(analysis, key, None):
                changes[f"analyses.{index}.{key}"] = min(getattr(analysis, key), most)
    for key, value in changes.items():
        document = with_value(document, key.split("."), value, place)
    return document


def _build(document: Mapping, scale: str, resolver: Resolver, top: Place) -> Experiment:
    spec = resolver.spec(document, top)
    try:
        check_distinct([(phase.name, ("phases", i, "name")) for i, phase in enumerate(spec.phases)])
        check_distinct([(name, ("conditions", name)) for name in document.get("conditions") or ()])
        experiment = Experiment(spec, scale, expand(spec, document, resolver), resolver.plugin)
        check_references(experiment)
    except Mistake as mistake:
        raise located(mistake, document, top) from None
    return experiment
