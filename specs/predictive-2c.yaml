# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-2c
description: Fang & Stachenfeld, figures 2C, 4B, 4C, A.2A and A.4B. The arena in the latent layer, and place fields.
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
  model-free: {}
  negative only:
    agent:
      losses:
        negative: {weight: 0.1}
  predictive:
    agent:
      losses:
        positive: {weight: 0.01}
        negative: {weight: 0.01}

phases:
  - {name: forage, episodes: 351}

analyses:
  - {kind: latent_map, name: 2C, title: "2C  The arena in the latent layer, after episode 350"}
  - {kind: latent_map, name: A.2A, title: "A.2A  The arena in the latent layer, for more seeds", seeds_shown: 9}
  - {kind: place_fields, name: 4B, title: "4B  Fields of the predictive agent", layer: prediction, shown: [predictive]}
  - {kind: place_fields, name: 4C, title: "4C  Fields of the model-free agent", layer: prediction, shown: [model-free]}
  - {kind: place_fields, name: A.4B, title: "A.4B  All fields of one seed", layer: prediction, seeds_shown: 1, units_shown: 10}

# The paper gives no numbers. With SDs of 0.1 to 0.2, 30 seeds give 90% power at twice each smallest effect.
claims:
  - paper: predictive
    panel: 2C
    claim: >-
      The predictive agent's latent states keep the arena's layout best. Value: rank correlation of latent and
      grid distances, predictive minus model-free.
    smallest_effect: 0.05
    tests:
      - {analysis: 2C, measure: layout, of: predictive, minus: model-free, expect: above}
      - {analysis: 2C, measure: layout, of: predictive, minus: negative only, expect: above, smallest_effect: 0.05}
  - paper: predictive
    panel: 2C
    claim: >-
      The model-free agent's latent space expands around the reward. Value: log2 of the distance between
      adjacent cells there over that elsewhere.
    smallest_effect: 0.25
    tests:
      - {analysis: 2C, measure: goal_expansion, of: model-free, expect: above}
      - {analysis: 2C, measure: goal_expansion, of: model-free, minus: predictive, expect: above, smallest_effect: 0.25}
  - paper: predictive
    panel: 4B
    claim: >-
      Prediction gives more place fields. Value: share of the prediction network's units that have one,
      predictive minus model-free.
    smallest_effect: 0.1
    tests:
      - {analysis: 4B, measure: place_cells, of: predictive, minus: model-free, expect: above}
      - {analysis: 4B, measure: place_cells, of: predictive, minus: negative only, expect: above, smallest_effect: 0.1}
