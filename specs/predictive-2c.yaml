# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-2c
description: Fang & Stachenfeld, figure 2C. The arena as the latent layer lays it out.
seeds: 15

env:
  kind: grid
  goal: random
  pixels: plain
  map: |
    ##########
    #........#
    #........#
    #........#
    #........#
    #........#
    #........#
    #........#
    #........#
    ##########

agent:
  kind: dqn
  latent_size: 10
  at_goal: bootstrap_from_start
  sampling: adjacent

conditions:
  model-free: {}
  negative only:
    agent:
      losses:
        negative: {weight: 0.1}
  predictive:
    agent:
      losses:
        positive: {weight: 0.01}
        negative: {weight: 0.01}

phases:
  - {name: forage, episodes: 351}

analyses:
  - {kind: latent_map, name: 2C, title: "2C  The arena in the latent layer, after episode 350"}

claims:
  - paper: predictive
    panel: 2C
    claim: >-
      The predictive agent's latent states keep the arena's layout best. Value: rank correlation of latent
      and grid distances, predictive minus model-free.
    tests:
      - {analysis: 2C, measure: layout, of: predictive, minus: model-free, expect: above}
      - {analysis: 2C, measure: layout, of: predictive, minus: negative only, expect: above}
