# The specs that dvc.yaml runs. `neuro-repro track specs/NAME.yaml` adds one.
trained:
  predictive-2b: {agent: dqn, tasks: tabular}
  predictive-2c: {agent: dqn, tasks: tabular}
  predictive-2ef: {agent: dqn, tasks: tabular}
  predictive-2g: {agent: dqn, tasks: tabular}
  predictive-3be: {agent: dqn, tasks: tabular}
  predictive-3c: {agent: dqn, tasks: tabular}
  predictive-3d: {agent: dqn, tasks: tabular}
  predictive-3g: {agent: dqn, tasks: tabular}
  predictive-3h: {agent: dqn, tasks: tabular}
  predictive-4efg: {agent: dqn, tasks: tabular}
  predictive-4i: {agent: dqn, tasks: tabular}
  predictive-5cd: {agent: dqn, tasks: tabular}
  predictive-5fg: {agent: dqn, tasks: tabular}
  predictive-a2b: {agent: dqn, tasks: tabular}
  predictive-a2c: {agent: dqn, tasks: tabular}
analysed:
  predictive-2b: {agent: dqn, tasks: tabular}
  predictive-2c: {agent: dqn, tasks: tabular}
  predictive-2ef: {agent: dqn, tasks: tabular}
  predictive-2g: {agent: dqn, tasks: tabular}
  predictive-3be: {agent: dqn, tasks: tabular}
  predictive-3c: {agent: dqn, tasks: tabular}
  predictive-3d: {agent: dqn, tasks: tabular}
  predictive-3g: {agent: dqn, tasks: tabular}
  predictive-3h: {agent: dqn, tasks: tabular}
  predictive-4efg: {agent: dqn, tasks: tabular}
  predictive-4i: {agent: dqn, tasks: tabular}
  predictive-5cd: {agent: dqn, tasks: tabular}
  predictive-5fg: {agent: dqn, tasks: tabular}
  predictive-a2b: {agent: dqn, tasks: tabular}
  predictive-a2c: {agent: dqn, tasks: tabular}
  towers: {agent: a2c, tasks: towers}
published: [predictive-2b, predictive-2c, predictive-2ef, predictive-2g, predictive-3be,
  predictive-3c, predictive-3d, predictive-3g, predictive-3h, predictive-4efg, predictive-4i,
  predictive-5cd, predictive-5fg, predictive-a2b, predictive-a2c, towers]
