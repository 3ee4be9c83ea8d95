# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-3be
description: Fang & Stachenfeld, figures 3B and 3E. Transfer to a new goal, by the horizon of prediction.
seeds: 45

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
  latent_size: 17
  value_layers: [32, 16]
  at_goal: bootstrap_from_start
  sampling: adjacent

conditions:
  horizon 0:
    agent:
      losses:
        positive: {weight: 0.01}
        negative: {weight: 0.1}
  horizon 0.25:
    agent:
      losses:
        positive: {weight: 0.01, horizon: 0.25}
        negative: {weight: 1}
  horizon 0.5:
    agent:
      losses:
        positive: {weight: 0.01, horizon: 0.5}
        negative: {weight: 1}
  horizon 0.8:
    agent:
      losses:
        positive: {weight: 1e-4, horizon: 0.8}
        negative: {weight: 1}

phases:
  - {name: task A, episodes: 601}
  - name: task B
    episodes: 601
    freeze: [encoder]
    reset: [value, prediction, optimiser]
    env: {goal_moves: 1}
    agent:
      learning_rate: 1e-3
      epsilon: 1
      replay_size: 100000
      losses: {positive: null, negative: null}  # with the encoder frozen, they cannot touch the score

analyses:
  - {kind: learning_curve, name: 3B, title: "3B  Transfer to a new goal", window: 25}
  - {kind: transfer, name: 3B-measures, title: "3B  Measures of transfer"}
  - {kind: similarity, name: 3E, title: "3E  Similarity of the corners after task A", phase: task A, cells: corners}

claims:
  - paper: predictive
    panel: 3B
    claim: >-
      Longer horizons transfer faster. Value: mean score in task B, horizon 0.5 minus horizon 0.
    tests:
      - {analysis: 3B, measure: area, of: horizon 0.5, minus: horizon 0, expect: above}
      - {analysis: 3B, measure: area, of: horizon 0.25, minus: horizon 0, expect: above}
      - {analysis: 3B, measure: area, of: horizon 0.8, minus: horizon 0, expect: above}
  - paper: predictive
    panel: 3E
    claim: >-
      Longer horizons separate the corners more. Value: change in their cosine for each step up the four
      horizons.
    paper_value: -0.066
    tests:
      - {analysis: 3E, measure: cosine, of: [horizon 0, horizon 0.25, horizon 0.5, horizon 0.8], expect: below}
