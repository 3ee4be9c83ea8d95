# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-a2b
description: Fang & Stachenfeld, figure A.2B. Score as the latent layer narrows, with a deeper value network.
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
  model-free: {}
  negative only:
    agent:
      losses:
        negative: {weight: 100}
  predictive:
    agent:
      losses:
        positive: {weight: 0.01}
        negative: {weight: 0.1}

sweep:
  agent.latent_size: [5, 10]

phases:
  - {name: forage, episodes: 601}

scales:
  paper:
    seeds: 45
    sweep: {agent.latent_size: [2, 3, 4, 5, 6, 7, 8, 9, 10, 11]}

analyses:
  - {kind: final_score, name: A.2B, title: "A.2B  Score with a deeper value network", window: 1}

claims:
  - paper: predictive
    panel: A.2B
    claim: >-
      With a deeper value network too, prediction helps a small latent layer. Value: final score at size 5,
      predictive minus model-free.
    paper_value: 0.18
    tests:
      - {analysis: A.2B, measure: score, of: predictive, minus: model-free, where: {agent.latent_size: 5}, expect: above}
      - {analysis: A.2B, measure: score, of: predictive, minus: negative only, where: {agent.latent_size: 5}, expect: above}
