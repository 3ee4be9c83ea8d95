# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-2ef
description: Fang & Stachenfeld, figures 2E and 2F. Score and silent units as the latent layer narrows.
seeds: 15

env:
  kind: grid
  goal: random
  pixels: scrambled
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
  at_goal: bootstrap_from_start
  sampling: adjacent

conditions:
  model-free: {}
  negative only:
    agent:
      losses:
        negative: {weight: 1}
  predictive:
    agent:
      losses:
        positive: {weight: 0.01}
        negative: {weight: 0.1}

sweep:
  agent.latent_size: [3, 5, 7, 10]

phases:
  - {name: forage, episodes: 601}

scales:
  paper:
    seeds: 30
    sweep: {agent.latent_size: [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]}

analyses:
  - {kind: final_score, name: 2E, title: "2E  Score after episode 600", window: 1}
  - {kind: silent_units, name: 2F, title: "2F  Silent latent units after episode 600"}

claims:
  - paper: predictive
    panel: 2E
    claim: >-
      Prediction helps when the latent layer is small. Value: final score at size 5, predictive minus model-free.
    paper_value: 0.18
    tests:
      - {analysis: 2E, measure: score, of: predictive, minus: model-free, where: &five {agent.latent_size: 5}, expect: above}
      - {analysis: 2E, measure: score, of: predictive, minus: negative only, where: *five, expect: above}
  - paper: predictive
    panel: 2F
    claim: >-
      The model-free agent has more silent units. Value: their share at size 10, model-free minus predictive.
    paper_value: 0.28
    tests:
      - {analysis: 2F, measure: silent, of: model-free, minus: predictive, where: &ten {agent.latent_size: 10}, expect: above}
      - {analysis: 2F, measure: silent, of: model-free, minus: negative only, where: *ten, expect: above}
