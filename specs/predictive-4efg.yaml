# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-4efg
description: Fang & Stachenfeld, figures 4D to 4G and A.4A. Place fields on a circular track.
seeds: 30
first_seed: 100  # earlier seeds guided the tests

env:
  kind: ring

agent:
  kind: dqn
  latent_size: 24
  at_goal: bootstrap_from_start
  sampling: adjacent

conditions:
  model-free: {}
  negative only:
    agent:
      losses:
        negative: {weight: 0.01}
  predictive:
    agent:
      losses:
        positive: {weight: 0.01}
        negative: {weight: 0.01}

phases:
  - {name: laps, episodes: 601, checkpoint_every: 50}

analyses:
  - {kind: field_shift, name: 4E, title: "4E  Two fields after episodes 50 and 600", layer: prediction, at: [50, 600], show: fields,
     shown: [predictive]}
  - {kind: field_shift, name: 4F, title: "4F  Shift of the peaks from episode 50 to 600", layer: prediction, at: [50, 600]}
  - {kind: reward_peaks, name: 4G, title: "4G  Peaks around the reward", layer: prediction, shuffled: true,
     shown: [predictive]}
  - {kind: reward_peaks, name: 4G-model-free, title: "4G  The same without prediction", layer: prediction,
     shown: [model-free, negative only]}
  - {kind: place_fields, name: A.4A, title: "A.4A  All fields of one seed", layer: prediction, seeds_shown: 1, units_shown: 24,
     shown: [predictive]}

# The SDs are 0.02 to 0.055 laps, and 0.15 for the skewness, so 30 seeds give 90% power at twice each smallest effect.
claims:
  - paper: predictive
    panel: 4E
    claim: >-
      Fields skew backwards with learning. Value: each seed's median change in skewness.
    smallest_effect: 0.1
    tests:
      - {analysis: 4F, measure: skew_change, of: predictive, expect: below}
  - paper: predictive
    panel: 4F
    claim: >-
      Fields move backwards with learning. Value: each seed's median shift, in laps.
    paper_value: -0.034
    tests:
      - {analysis: 4F, measure: median_shift, of: predictive, expect: below}
  - paper: predictive
    panel: 4F
    claim: >-
      That shift comes from prediction. Value: each seed's mean shift, predictive minus model-free.
    smallest_effect: 0.017
    tests:
      - {analysis: 4F, measure: mean_shift, of: predictive, minus: model-free, expect: below}
      - {analysis: 4F, measure: mean_shift, of: predictive, minus: negative only, expect: below, smallest_effect: 0.017}
  - paper: predictive
    panel: 4G
    claim: >-
      Peaks gather near the reward. Value: their mean distance from it, in laps; a goal rotated at random gives
      0.25.
    smallest_effect: 0.02
    tests:
      - {analysis: 4G, measure: distance, of: predictive, expect: below, bound: 0.25}
  - paper: predictive
    panel: 4G
    claim: >-
      They gather more than with the prediction network's weights shuffled. Value: difference of those
      distances.
    smallest_effect: 0.02
    tests:
      - {analysis: 4G, measure: distance_minus_shuffled, of: predictive, expect: below}
  - paper: predictive
    panel: 4G
    claim: >-
      Value learning alone gathers them. Value: the model-free agent's mean distance.
    smallest_effect: 0.02
    tests:
      - {analysis: 4G, measure: distance, of: model-free, expect: below, bound: 0.25}
