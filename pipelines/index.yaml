# The specs that dvc.yaml runs. `neuro-repro track specs/NAME.yaml` adds one.
# `kept` are published as version 0.2.0 made them; see docs/reproducibility.md.
trained:
  predictive-2b: {agent: dqn, tasks: tabular}
  predictive-2c: {agent: dqn, tasks: tabular}
  predictive-2g: {agent: dqn, tasks: tabular}
  predictive-3d: {agent: dqn, tasks: tabular}
  predictive-4efg: {agent: dqn, tasks: tabular}
  predictive-5cd: {agent: dqn, tasks: tabular}
  predictive-5fg: {agent: dqn, tasks: tabular}
  towers-quick: {agent: a2c, tasks: towers}
analysed:
  predictive-2b: {agent: dqn, tasks: tabular}
  predictive-2c: {agent: dqn, tasks: tabular}
  predictive-2g: {agent: dqn, tasks: tabular}
  predictive-3d: {agent: dqn, tasks: tabular}
  predictive-4efg: {agent: dqn, tasks: tabular}
  predictive-5cd: {agent: dqn, tasks: tabular}
  predictive-5fg: {agent: dqn, tasks: tabular}
  towers-quick: {agent: a2c, tasks: towers}
  towers: {agent: a2c, tasks: towers}
published: [predictive-2b, predictive-2c, predictive-2g, predictive-3d, predictive-4efg,
  predictive-5cd, predictive-5fg, towers-quick, towers]
shipped: [towers]
shipped_seeds: [0, 1, 2, 3, 4]
kept: [predictive-2ef, predictive-3be, predictive-3c, predictive-3g, predictive-3h,
  predictive-4i, predictive-a2b, predictive-a2c]
