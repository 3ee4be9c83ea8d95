# yaml-language-server: $schema=../../docs/spec.schema.json
# Revaluation: one of two rewarded places turns into a penalty. Does the horizon of prediction matter?
name: two-rewards
seeds: 6

agent:
  kind: dqn
  learning_rate: 1e-3
  target_every: 200
  losses:
    positive: {weight: 0.01}
    negative: {weight: 0.1}

# Every value runs with every seed.
sweep:
  agent.losses.positive.horizon: [0, 0.8]

env:
  kind: grid
  other_goals: {B: 0.5}  # any capital letter but G and S can be a goal with its own reward
  map: |
    ########
    #G.....#
    #..##..#
    #..##..#
    #.....B#
    ########

phases:
  - {name: both pay, episodes: 150}
  - name: one punishes
    episodes: 150
    env:
      other_goals: {B: -1}

analyses:
  - kind: learning_curve
  - kind: transfer
  - {kind: place_fields, layer: prediction, phase: one punishes, seeds_shown: 2}
