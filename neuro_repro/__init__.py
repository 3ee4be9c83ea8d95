"""Compare deep RL agents' representations with the brain. Importing this registers the environments."""

import gymnasium

gymnasium.register("neuro_repro/Grid-v0", "neuro_repro.envs.grid:GridEnv")
gymnasium.register("neuro_repro/Towers-v0", "neuro_repro.envs.towers.env:TowersEnv")
