# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-2b
description: Fang & Stachenfeld, figure 2B. Learning to forage with and without auxiliary losses.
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
  latent_size: 11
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

phases:
  - {name: forage, episodes: 601}

analyses:
  - {kind: learning_curve, name: 2B, title: "2B  Learning with and without auxiliary losses", window: 25}
  - {kind: network, name: 1A, title: "1A  The agent"}

# The times' SD is about 120 episodes, so 33 seeds give 90% power at the paper's value.
claims:
  - paper: predictive
    panel: 2B
    claim: >-
      The predictive agent learns first. Value: episodes to a score of 0.9, predictive minus model-free.
    paper_value: -70
    tests:
      - {analysis: 2B, measure: time_to_criterion, of: predictive, minus: model-free, expect: below}
      - {analysis: 2B, measure: time_to_criterion, of: predictive, minus: negative only, expect: below, smallest_effect: 35}
  - paper: predictive
    panel: 2B
    claim: >-
      All three agents learn the task. Value: their final score.
    tests:
      - {analysis: 2B, measure: final, of: model-free, expect: above, bound: 0.9}
      - {analysis: 2B, measure: final, of: negative only, expect: above, bound: 0.9}
      - {analysis: 2B, measure: final, of: predictive, expect: above, bound: 0.9}
