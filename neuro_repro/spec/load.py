"""From a file, a scale and `--set` assignments to a checked experiment."""

from collections.abc import Sequence
from pathlib import Path

from neuro_repro.errors import InputError
from neuro_repro.spec.base import Mistake, suggest
from neuro_repro.spec.confounds import check_differences_survive, check_no_control_is_treated
from neuro_repro.spec.document import Mapping, Place, read_document
from neuro_repro.spec.edits import with_assignment, with_value
from neuro_repro.spec.expand import expand
from neuro_repro.spec.experiment import Experiment
from neuro_repro.spec.explain import located, validated
from neuro_repro.spec.kinds import check_classes
from neuro_repro.spec.models import Spec
from neuro_repro.spec.plugin import Plugin
from neuro_repro.spec.references import check_distinct, check_references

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
    plugin = _plugin(assigned, path.parent)
    own_scales = validated(Spec, assigned, top, plugin).scales
    scales = list(dict.fromkeys([*SCALES, *own_scales]))
    if scale not in scales:
        raise InputError(f"{path}: there is no scale `{scale}`. {suggest(scale, scales)}.")
    scaled = _assigned(_scaled(document, scale, plugin, top), assignments, top)
    experiment = _build(scaled, scale, plugin, top)
    _check_controls(document, assignments, experiment, plugin, top)
    if not assignments:  # A mistake in another scale should not wait for the day that it is used.
        for other in own_scales:
            if other != scale:
                _build(_scaled(document, other, plugin, top), other, plugin, top)
    return experiment


def _plugin(document: Mapping, folder: Path) -> Plugin | None:
    if not isinstance(name := document.get("plugin"), str):
        return None
    try:
        plugin = Plugin.read(folder / name)
        check_classes(plugin)
    except (InputError, Mistake) as error:
        raise InputError(f"{document.places['plugin']}: {str(error).rstrip('.')}.") from None
    return plugin


def _check_controls(
    document: Mapping, assignments: Sequence[str], experiment: Experiment, plugin: Plugin | None, top: Place
) -> None:
    """Compares the conditions with what they are before the changes that apply to all of them."""
    if len(experiment.conditions) < 2:
        return
    scale = (document.get("scales") or {}).get(experiment.scale) or Mapping()
    shared = [f"--set {text}" for text in assignments if _is_shared(text)]
    shared += [f"the scale's `{key}`" for key in scale if _is_shared(key)]
    sweeps_losses = any(
        key.strip().endswith("losses") for keys in experiment.spec.sweep for key in keys.split(",")
    )
    if not shared and not sweeps_losses:
        return
    own_keys = Mapping().take(scale, *(key for key in scale if not _is_shared(key)))
    try:
        bare = with_value(document, ["scales", experiment.scale], own_keys, top)
        bare = _scaled(bare, experiment.scale, plugin, top)
        bare = _assigned(bare, [text for text in assignments if not _is_shared(text)], top)
        left_out = {"analyses", "claims", *["sweep"] * sweeps_losses}
        written = _build(Mapping().take(bare, *(bare.keys() - left_out)), experiment.scale, plugin, top)
    except InputError:  # The changes complete the spec, so there is nothing to compare with.
        return
    cause = f"{top.source}: {' and '.join(shared + ['the sweep'] * sweeps_losses)}"
    check_no_control_is_treated(written, experiment, cause)
    if not sweeps_losses:
        check_differences_survive(written, experiment, cause)


def _is_shared(key: str) -> bool:
    return key.strip().startswith(("agent", "env", "phases"))


def _assigned(document: Mapping, assignments: Sequence[str], top: Place) -> Mapping:
    for assignment in assignments:
        document = with_assignment(document, assignment, top.source)
    return document


def _scaled(document: Mapping, scale: str, plugin: Plugin | None, top: Place) -> Mapping:
    changes = (document.get("scales") or {}).get(scale) or Mapping()
    if scale == "smoke":
        document = _shrunk(document, validated(Spec, document, top, plugin), top)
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


def _build(document: Mapping, scale: str, plugin: Plugin | None, top: Place) -> Experiment:
    spec = validated(Spec, document, top, plugin)
    try:
        check_distinct([(phase.name, ("phases", i, "name")) for i, phase in enumerate(spec.phases)])
        check_distinct([(name, ("conditions", name)) for name in document.get("conditions") or ()])
        experiment = Experiment(spec, scale, expand(spec, document, plugin, Path(top.source).parent), plugin)
        check_references(experiment)
    except Mistake as mistake:
        raise located(mistake, document, top) from None
    return experiment
