# The specs that dvc.yaml runs. `neuro-repro track specs/NAME.yaml` adds one.
# `kept` are published as version 0.2.0 made them; see docs/reproducibility.md.
trained:
  predictive-4efg: {agent: dqn, tasks: tabular}
  towers-quick: {agent: a2c, tasks: towers}
analysed:
  predictive-4efg: {agent: dqn, tasks: tabular}
  towers-quick: {agent: a2c, tasks: towers}
published: [predictive-4efg, towers-quick]
shipped: []
shipped_seeds: []
kept: [predictive-2b, predictive-2c, predictive-2ef, predictive-2g, predictive-3be,
  predictive-3c, predictive-3d, predictive-3g, predictive-3h, predictive-4i, predictive-5cd,
  predictive-5fg, predictive-a2b, predictive-a2c, towers]
