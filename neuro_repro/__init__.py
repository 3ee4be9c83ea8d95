"""Compare deep RL agents' representations with the brain. Importing this registers the environments."""

from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from neuro_repro.api import (
        compare,
        evaluate,
        export_nwb,
        lightning_module,
        load_agent,
        load_spec,
        record,
        run,
        save_agent,
    )
    from neuro_repro.errors import InputError
    from neuro_repro.measures.mind.estimator import MIND
    from neuro_repro.recording.format import Recording
    from neuro_repro.results import Results

__all__ = ["MIND", "InputError", "Recording", "Results", "compare", "evaluate", "export_nwb", "load_agent"]
__all__ += ["lightning_module", "load_spec", "record", "run", "save_agent"]

for _name, _kind in {"Ring": "ring", "TMaze": "t_maze", "Corridor": "corridor"}.items():
    gymnasium.register(
        f"neuro_repro/{_name}-v0", "neuro_repro.tasks.tabular:make_env", kwargs={"kind": _kind}
    )
gymnasium.register("neuro_repro/Grid-v0", "neuro_repro.tasks.grid.task:make_env")
gymnasium.register("neuro_repro/Towers-v0", "neuro_repro.tasks.towers.env:TowersEnv")


def __getattr__(name: str) -> Any:
    """They are imported on first use, since they load heavy libraries."""
    if name == "MIND":
        from neuro_repro.measures.mind import estimator

        return estimator.MIND
    if name in __all__:
        from neuro_repro import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
