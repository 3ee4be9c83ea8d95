"""Compare deep RL agents' representations with the brain. Importing this registers the environments."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from neuro_repro.analysis.mind.estimator import MIND
    from neuro_repro.api import Results, compare, evaluate, export_nwb, load_agent, load_spec, record, run
    from neuro_repro.errors import InputError
    from neuro_repro.recording.format import Recording

__all__ = [
    "MIND",
    "InputError",
    "Recording",
    "Results",
    "compare",
    "evaluate",
    "export_nwb",
    "load_agent",
    "load_spec",
    "record",
    "run",
]
_OUTSIDE_THE_API = {
    "MIND": "analysis.mind.estimator",
    "InputError": "errors",
    "Recording": "recording.format",
}

for _name, _kind in {"Grid": "grid", "Ring": "ring", "TMaze": "t_maze", "Corridor": "corridor"}.items():
    gymnasium.register(
        f"neuro_repro/{_name}-v0", "neuro_repro.envs.tabular.kinds:make_env", kwargs={"kind": _kind}
    )
gymnasium.register("neuro_repro/Towers-v0", "neuro_repro.envs.towers.env:TowersEnv")


def __getattr__(name: str) -> Any:
    if name in __all__:  # On first use, since they load heavy libraries.
        return resolve_name(f"{__name__}.{_OUTSIDE_THE_API.get(name, 'api')}:{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
