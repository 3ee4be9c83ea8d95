# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-2ef
description: Fang & Stachenfeld, figures 2E and 2F. Score and silent units as the latent layer narrows.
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
  agent.latent_size: [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]

phases:
  - {name: forage, episodes: 601}

scales:
  smoke:
    sweep: {agent.latent_size: [2, 10]}
    claims: []

analyses:
  - {kind: final_score, name: 2E, title: "2E  Score after episode 600", window: 1}
  - {kind: silent_units, name: 2F, title: "2F  Silent latent units after episode 600"}

# Most pairs of scores tie at 1, so each seed's small sizes are pooled. That leaves an SD of about 0.2, and 21 seeds
# give 90% power at the paper's smaller difference.
# With fewer than 40, one stray score would leave it open that all agents do well at large sizes.
claims:
  - paper: predictive
    panel: 2E
    claim: >-
      Prediction helps when the latent layer is small. Value: final score at sizes 2 to 5, predictive minus model-free
      (the paper, at size 5: 0.18).
    smallest_effect: 0.09
    tests:
      - {analysis: 2E, measure: score, of: predictive, minus: model-free, expect: above,
         mean_over: &small {agent.latent_size: [2, 3, 4, 5]}}
      - {analysis: 2E, measure: score, of: predictive, minus: negative only, expect: above, mean_over: *small,
         smallest_effect: 0.075}
  - paper: predictive
    panel: 2E
    claim: >-
      All three agents do well when the latent layer is large. Value: final score at sizes 10 to 12.
    tests:
      - {analysis: 2E, measure: score, of: model-free, expect: above, bound: 0.9,
         mean_over: &large {agent.latent_size: [10, 11, 12]}}
      - {analysis: 2E, measure: score, of: negative only, expect: above, bound: 0.9,
         mean_over: *large}
      - {analysis: 2E, measure: score, of: predictive, expect: above, bound: 0.9,
         mean_over: *large}
  - paper: predictive
    panel: 2F
    claim: >-
      The model-free agent has more silent units. Value: their share at size 10, model-free minus predictive.
    paper_value: 0.28
    tests:
      - {analysis: 2F, measure: silent, of: model-free, minus: predictive, where: &ten {agent.latent_size: 10}, expect: above}
      - {analysis: 2F, measure: silent, of: model-free, minus: negative only, where: *ten, expect: above, smallest_effect: 0.14}
