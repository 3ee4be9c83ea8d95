# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-2g
description: Fang & Stachenfeld, figure 2G. How alike the latent states of two cells are, through learning.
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
  latent_size: 10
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
        negative: {weight: 10}

phases:
  - {name: forage, episodes: 601, checkpoint_every: 50}

analyses:
  - {kind: similarity, name: 2G, title: "2G  Similarity of latent states through learning", at: all}

# The SD is about 0.19, so 33 seeds give 90% power at the paper's value.
claims:
  - paper: predictive
    panel: 2G
    claim: >-
      Auxiliary losses separate states. Value: mean cosine after episode 600, predictive minus model-free.
    paper_value: -0.11
    tests:
      - {analysis: 2G, measure: cosine, of: predictive, minus: model-free, expect: below}
      - {analysis: 2G, measure: cosine, of: negative only, minus: model-free, expect: below, smallest_effect: 0.085}
