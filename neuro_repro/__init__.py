"""Compare deep RL agents' representations with the brain. Importing this registers the environments."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from neuro_repro.analysis.mind.estimator import MIND

__all__ = ["MIND"]

for _name, _kind in {"Grid": "grid", "Ring": "ring", "TMaze": "t_maze", "Corridor": "corridor"}.items():
    gymnasium.register(f"neuro_repro/{_name}-v0", "neuro_repro.envs.tasks:make_env", kwargs={"kind": _kind})
gymnasium.register("neuro_repro/Towers-v0", "neuro_repro.envs.towers.env:TowersEnv")


def __getattr__(name: str) -> Any:
    if name == "MIND":  # On first use, since it loads scikit-learn and numba.
        return resolve_name("neuro_repro.analysis.mind.estimator:MIND")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
