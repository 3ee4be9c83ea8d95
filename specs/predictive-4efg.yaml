# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-4efg
description: Fang & Stachenfeld, figures 4D to 4G and A.4A. Place fields on a circular track.
seeds: 15

env:
  kind: ring

agent:
  kind: dqn
  latent_size: 24
  at_goal: bootstrap_from_start
  sampling: adjacent

conditions:
  predictive:
    agent:
      losses:
        positive: {weight: 0.01}
        negative: {weight: 0.01}

phases:
  - {name: laps, episodes: 601, checkpoint_every: 50}

analyses:
  - {kind: field_shift, name: 4E, title: "4E  Two fields after episodes 50 and 600", layer: prediction, at: [50, 600], show: fields}
  - {kind: field_shift, name: 4F, title: "4F  Shift of the peaks from episode 50 to 600", layer: prediction, at: [50, 600]}
  - {kind: reward_peaks, name: 4G, title: "4G  Peaks around the reward", layer: prediction}
  - {kind: place_fields, name: A.4A, title: "A.4A  All fields of one seed", layer: prediction, seeds_shown: 1, units_shown: 24}

claims:
  - paper: predictive
    panel: 4F
    claim: >-
      Fields move backwards with learning. Value: each seed's median shift, in laps.
    paper_value: -0.034
    tests:
      - {analysis: 4F, measure: median_shift, of: predictive, expect: below}
  - paper: predictive
    panel: 4G
    claim: >-
      Peaks gather near the reward (the paper: median offset -0.06, against -0.02 by chance).
      Value: their mean distance from it, in laps; a goal rotated at random
      gives 0.25.
    tests:
      - {analysis: 4G, measure: distance, of: predictive, expect: below, bound: 0.25}
