# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-a2b
description: Fang & Stachenfeld, figure A.2B. Score as the latent layer narrows, with a deeper value network.
seeds: 45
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
  agent.latent_size: [2, 3, 4, 5, 6, 7, 8, 9, 10, 11]

phases:
  - {name: forage, episodes: 601}

scales:
  smoke:
    sweep: {agent.latent_size: [2, 10]}
    claims: []

analyses:
  - {kind: final_score, name: A.2B, title: "A.2B  Score with a deeper value network", window: 1}

# Most pairs of scores tie at 1, so each seed's small sizes are pooled. That leaves an SD of about 0.2, and 32 seeds
# give 90% power at the paper's smaller difference.
claims:
  - paper: predictive
    panel: A.2B
    claim: >-
      With a deeper value network too, prediction helps a small latent layer. Value: final score at sizes 2 to
      5, predictive minus model-free
      (the paper, at size 5: 0.18).
    smallest_effect: 0.09
    tests:
      - {analysis: A.2B, measure: score, of: predictive, minus: model-free, expect: above,
         mean_over: &small {agent.latent_size: [2, 3, 4, 5]}}
      - {analysis: A.2B, measure: score, of: predictive, minus: negative only, expect: above, mean_over: *small,
         smallest_effect: 0.06}
