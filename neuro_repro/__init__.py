"""Compare deep RL agents' representations with the brain. Importing this registers the environments."""

import gymnasium

for _name, _kind in {"Grid": "grid", "Ring": "ring", "TMaze": "t_maze", "Corridor": "corridor"}.items():
    gymnasium.register(f"neuro_repro/{_name}-v0", "neuro_repro.envs.tasks:make_env", kwargs={"kind": _kind})
gymnasium.register("neuro_repro/Towers-v0", "neuro_repro.envs.towers.env:TowersEnv")
