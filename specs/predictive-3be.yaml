# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-3be
description: Fang & Stachenfeld, figures 3B and 3E. Transfer to a new goal, by the horizon of prediction.
seeds: 120
first_seed: 100  # earlier seeds guided the tests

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
  # The paper changes the loss weights with the horizon. These controls tell the two apart.
  horizon 0 at weights of 0.5:
    agent:
      losses:
        positive: {weight: 0.01}
        negative: {weight: 1}
  horizon 0 at weights of 0.8:
    agent:
      losses:
        positive: {weight: 1e-4}
        negative: {weight: 1}
  horizon 0.8 at weights of 0.5:
    agent:
      losses:
        positive: {weight: 0.01, horizon: 0.8}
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
  - {kind: learning_curve, name: 3B, title: "3B  Transfer to a new goal", window: 25,
     shown: [horizon 0, horizon 0.25, horizon 0.5, horizon 0.8]}
  - {kind: final_score, name: task-A, title: "3B  Score at the end of task A", phase: task A, window: 25}
  - {kind: transfer, name: 3B-measures, title: "3B  Measures of transfer, with the controls"}
  - {kind: similarity, name: 3E, title: "3E  Similarity of the corners after task A", phase: task A, cells: corners}

# The paper's scores differ by about 0.12 at episode 100 and meet later, so we take 0.06 for their mean. With an SD of
# 0.2, 90% power needs 120 seeds.
claims:
  - paper: predictive
    panel: 3B
    claim: >-
      All four agents master task A. Value: their final score.
    tests:
      - {analysis: task-A, measure: score, of: horizon 0, expect: above, bound: 0.9}
      - {analysis: task-A, measure: score, of: horizon 0.25, expect: above, bound: 0.9}
      - {analysis: task-A, measure: score, of: horizon 0.5, expect: above, bound: 0.9}
      - {analysis: task-A, measure: score, of: horizon 0.8, expect: above, bound: 0.9}
  - paper: predictive
    panel: 3B
    claim: >-
      With the paper's loss weights, horizon 0.25 transfers faster than horizon 0. Value: difference of their
      mean scores in task B.
    smallest_effect: 0.03
    tests:
      - {analysis: 3B, measure: area, of: horizon 0.25, minus: horizon 0, expect: above}
  - paper: predictive
    panel: 3B
    claim: >-
      With the paper's loss weights, horizon 0.5 transfers faster than horizon 0. Value: difference of their
      mean scores in task B.
    smallest_effect: 0.03
    tests:
      - {analysis: 3B, measure: area, of: horizon 0.5, minus: horizon 0, expect: above}
  - paper: predictive
    panel: 3B
    claim: >-
      With the paper's loss weights, horizon 0.8 transfers faster than horizon 0. Value: difference of their
      mean scores in task B.
    smallest_effect: 0.03
    tests:
      - {analysis: 3B, measure: area, of: horizon 0.8, minus: horizon 0, expect: above}
  - paper: predictive
    panel: 3B
    claim: >-
      It is the horizon that speeds transfer. Value: mean score in task B, horizon 0.5 minus horizon 0 at the
      same loss weights.
    smallest_effect: 0.03
    tests:
      - {analysis: 3B, measure: area, of: horizon 0.5, minus: horizon 0 at weights of 0.5, expect: above}
  - paper: predictive
    panel: 3E
    claim: >-
      With the paper's loss weights, longer horizons separate the corners more. Value: change in their cosine
      for each step up the four horizons.
    paper_value: -0.066
    tests:
      - {analysis: 3E, measure: cosine, of: [horizon 0, horizon 0.25, horizon 0.5, horizon 0.8], expect: below}
  - paper: predictive
    panel: 3E
    claim: >-
      It is the horizon that separates the corners. Value: that change with the same loss weights at every horizon.
    smallest_effect: 0.033
    tests:
      - {analysis: 3E, measure: cosine, expect: below,
         of: [horizon 0 at weights of 0.5, horizon 0.25, horizon 0.5, horizon 0.8 at weights of 0.5]}
