# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-a2c
description: Fang & Stachenfeld, figure A.2C. Score as the latent layer narrows, with a deeper encoder.
seeds: 30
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
  encoder:
    - {kind: conv, channels: 16, kernel: 2}
    - {kind: conv, channels: 48, kernel: 2}
    - {kind: pool}
    - {kind: linear, units: 48}
    - {kind: linear, units: 32}
  at_goal: bootstrap_from_start
  sampling: adjacent

conditions:
  model-free:
    agent:
      losses:
        value: {weight: 10}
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
  agent.latent_size: [2, 3, 4, 5, 6, 7, 8, 9, 10, 11]

phases:
  - {name: forage, episodes: 601}

scales:
  smoke:
    sweep: {agent.latent_size: [2, 10]}
    claims: []

analyses:
  - {kind: final_score, name: A.2C, title: "A.2C  Score with a deeper encoder", window: 1}

# Most pairs of scores tie at 1, so each seed's small sizes are pooled. That leaves an SD of about 0.2, and 24 seeds
# give 90% power at the paper's smaller difference.
claims:
  - paper: predictive
    panel: A.2C
    claim: >-
      With a deeper encoder too, prediction helps a small latent layer. Value: final score at sizes 2 to 5,
      predictive minus model-free
      (the paper, at size 5: 0.34).
    smallest_effect: 0.17
    tests:
      - {analysis: A.2C, measure: score, of: predictive, minus: model-free, expect: above,
         mean_over: &small {agent.latent_size: [2, 3, 4, 5]}}
      - {analysis: A.2C, measure: score, of: predictive, minus: negative only, expect: above, mean_over: *small,
         smallest_effect: 0.07}
