# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-3d
description: Fang & Stachenfeld, figures 3D and A.3. The arena in the latent layer, by the horizon of prediction.
seeds: 30
first_seed: 100  # earlier seeds guided the tests

env:
  kind: grid
  goal: random
  pixels: plain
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
  horizon 0:
    agent:
      losses:
        positive: {weight: 0.01}
        negative: {weight: 10}
  horizon 0.25:
    agent:
      losses:
        positive: {weight: 0.01, horizon: 0.25}
        negative: {weight: 1}
  horizon 0.5:
    agent:
      losses:
        positive: {weight: 0.01, horizon: 0.5}
        negative: {weight: 10}
  horizon 0.8:
    agent:
      losses:
        positive: {weight: 1e-4, horizon: 0.8}
        negative: {weight: 10}

phases:
  - {name: forage, episodes: 351}

analyses:
  - {kind: latent_map, name: 3D, title: "3D  The arena in the latent layer", seeds_shown: 1, shown: [horizon 0, horizon 0.25, horizon 0.5]}
  - {kind: latent_map, name: A.3, title: "A.3  The arena in the latent layer, for more seeds", seeds_shown: 7}

# The panel shows three horizons. Of them, 0 and 0.5 have the same loss weights. With SDs of up to 0.09, 30 seeds
# give 90% power at twice the smallest effect.
claims:
  - paper: predictive
    panel: 3D
    claim: >-
      Longer horizons keep the arena's global layout better. Value: rank correlation of latent and grid distances,
      horizon 0.5 minus horizon 0.
    smallest_effect: 0.04
    tests:
      - {analysis: 3D, measure: layout, of: horizon 0.5, minus: horizon 0, expect: above}
      - {analysis: 3D, measure: layout, of: horizon 0.25, minus: horizon 0, expect: above, smallest_effect: 0.04}
