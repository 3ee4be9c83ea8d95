# yaml-language-server: $schema=../../docs/spec.schema.json
# Two goals swap their rewards. Which agent changes its way sooner?
name: revaluation
seeds: 8

env:
  kind: grid
  time_limit: 60
  other_goals: {B: 0.2}
  map: |
    #########
    #G..S..B#
    #########

conditions:
  model-free:
    agent: {kind: dqn, learning_rate: 1e-3, target_every: 100}
  successor:
    agent: {kind: successor}

phases:
  - {name: learn, episodes: 60}
  - {name: probe, episodes: 10, learn: false, env: {reward: 0.2, other_goals: {B: 1}}}
  - {name: relearn, episodes: 60}
