# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-3c
description: Fang & Stachenfeld, figure 3C. Transfer to a new goal, by the size of the latent layer.
seeds: 40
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

sweep: &sizes
  agent.latent_size: [6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21]

phases:
  - {name: task A, episodes: 601}
  - name: task B
    episodes: 101
    freeze: [encoder]
    reset: [value, prediction, optimiser]
    env: {goal_moves: 1}
    agent:
      learning_rate: 1e-3
      epsilon: 1
      replay_size: 100000
      losses: {positive: null, negative: null}  # with the encoder frozen, they cannot touch the score

scales:
  smoke:
    sweep: {agent.latent_size: [6, 21]}
    claims: []

analyses:
  - {kind: final_score, name: 3C, title: "3C  Score after 100 episodes of task B", phase: task B, window: 5}

# Pooled over the sizes the SD is about 0.2, and 31 seeds give 90% power at the paper's value. The slope's SD is about
# 0.015, and 40 seeds do so for a benefit that grows by 0.12 over the sizes.
claims:
  - paper: predictive
    panel: 3C
    claim: >-
      With the paper's loss weights, any horizon above 0 speeds transfer. Value: score after 100 episodes of
      task B over all sizes, horizon 0.5 minus horizon 0.
    paper_value: 0.12
    tests:
      - {analysis: 3C, measure: score, of: horizon 0.5, minus: horizon 0, expect: above,
         mean_over: *sizes}
      - {analysis: 3C, measure: score, of: horizon 0.25, minus: horizon 0, expect: above,
         mean_over: *sizes, smallest_effect: 0.06}
      - {analysis: 3C, measure: score, of: horizon 0.8, minus: horizon 0, expect: above,
         mean_over: *sizes, smallest_effect: 0.06}
  - paper: predictive
    panel: 3C
    claim: >-
      That benefit grows with the latent layer. Value: its slope on the size, for horizon 0.5.
    smallest_effect: 0.004
    tests:
      - {analysis: 3C, measure: score, of: horizon 0.5, minus: horizon 0, across: agent.latent_size, expect: above}
