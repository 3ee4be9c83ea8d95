# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-5cd
description: Fang & Stachenfeld, figures 5C, 5D and A.5A. Preferences after swapped sequences.
seeds: 15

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
  latent_size: 16
  at_goal: bootstrap_from_start
  sampling: adjacent

conditions:
  negative only:
    agent:
      losses:
        negative: {weight: 0.1}
  predictive:
    agent:
      losses:
        positive: {weight: 0.01}
        negative: {weight: 0.1}

phases:
  - {name: forage, episodes: 601}

analyses:
  - {kind: preference_swap, name: 5C, title: "5C  Two units around the swap", show: responses, shown: [predictive]}
  - {kind: preference_swap, name: 5D, title: "5D  Change of preference"}
  - {kind: preference_swap, name: A.5A, title: "A.5A  More units around the swap", show: responses, shown: [predictive], seeds_shown: 9}

claims:
  - paper: predictive
    panel: 5D
    claim: >-
      Preference drops most at the swap, and only with prediction. Value: change at position 3 minus
      position 1, predictive minus negative only.
    paper_value: -0.14
    tests:
      - {analysis: 5D, measure: swap_minus_far, of: predictive, minus: negative only, paired: false, expect: below}
      - {analysis: 5D, measure: swap_minus_far, of: predictive, expect: below}
