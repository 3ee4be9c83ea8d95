# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-3c
description: Fang & Stachenfeld, figure 3C. Transfer to a new goal, by the size of the latent layer.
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

sweep:
  agent.latent_size: [6, 11, 17, 21]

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
  paper:
    seeds: 30
    sweep: {agent.latent_size: [6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21]}

analyses:
  - {kind: final_score, name: 3C, title: "3C  Score after 100 episodes of task B", phase: task B, window: 5}

claims:
  - paper: predictive
    panel: 3C
    claim: >-
      A horizon above 0 speeds transfer, and more so in a larger latent layer. Value: score at size 21,
      horizon 0.5 minus horizon 0.
    paper_value: 0.12
    tests:
      - {analysis: 3C, measure: score, of: horizon 0.5, minus: horizon 0, where: {agent.latent_size: 21}, expect: above}
      - {analysis: 3C, measure: score, of: horizon 0.5, minus: horizon 0, across: agent.latent_size, expect: above}
