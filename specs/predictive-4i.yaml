# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-4i
description: Fang & Stachenfeld, figures 4H and 4I. Splitter cells in an alternating T-maze.
seeds: 35
first_seed: 100  # earlier seeds guided the tests

env:
  kind: t_maze

agent:
  kind: dqn
  encoder: [{kind: conv, channels: 32, kernel: 2}, {kind: pool}, {kind: linear, units: 64}]
  latent_size: 96
  value_layers: [64, 32, 16]
  prediction_layers: [64, 32, 16]
  learning_rate: 1e-3
  epsilon: 0.5
  test_episodes: 1  # there is one start

conditions:
  model-free: {}
  predictive:
    agent:
      losses:
        positive: {weight: 0.01}
        negative: {weight: 0.1}

phases:
  - {name: alternate, episodes: 31}

scales:
  smoke:
    env.time_limit: 100

analyses:
  - {kind: splitting, name: 4I, title: "4I  Splitting along the stem", layer: prediction}
  - {kind: learning_curve, name: 4I-learning, title: "4I  Learning to alternate"}

# About half of the seeds earn enough to count. With SDs of 0.14, 12 in each group give 90% power at the paper's
# value.
claims:
  - paper: predictive
    panel: 4I
    claim: >-
      Both agents split early in the stem, and only the predictive one again at its end. Value: cosine at the
      end minus the middle, predictive minus model-free.
    paper_value: -0.19
    tests:
      - {analysis: 4I, measure: end_minus_middle, of: predictive, minus: model-free, paired: false, expect: below}
      - {analysis: 4I, measure: start_minus_middle, of: predictive, expect: below, smallest_effect: 0.085}
      - {analysis: 4I, measure: start_minus_middle, of: model-free, expect: below, smallest_effect: 0.085}
