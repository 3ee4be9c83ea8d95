# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-5cd
description: Fang & Stachenfeld, figures 5C, 5D and A.5A. Preferences after swapped sequences.
seeds: 250
first_seed: 200  # earlier seeds guided the tests and this number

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
  model-free: {}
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

# The SD is about 0.3 in each condition. The hardest test, of the trend against the model-free agent, takes 250 seeds.
claims:
  - paper: predictive
    panel: 5C
    claim: >-
      At the swap, responses to the preferred cell fall and those to the other rise. Value: their change, over
      the unit's maximum.
    smallest_effect: 0.05
    tests:
      - {analysis: 5D, measure: preferred_change, of: predictive, expect: below}
      - {analysis: 5D, measure: other_change, of: predictive, expect: above, smallest_effect: 0.05}
  - paper: predictive
    panel: 5D
    claim: >-
      Preference drops most at the swap. Value: its change at position 3 minus position 1.
    paper_value: -0.13
    tests:
      - {analysis: 5D, measure: swap_minus_far, of: predictive, expect: below}
  - paper: predictive
    panel: 5D
    claim: >-
      The drop depends on prediction. Value: change at the swap, predictive minus negative only.
    paper_value: -0.19
    tests:
      - {analysis: 5D, measure: change_at_swap, of: predictive, minus: negative only, paired: false, expect: below}
      - {analysis: 5D, measure: change_at_swap, of: predictive, minus: model-free, paired: false, expect: below,
         smallest_effect: 0.095}
  - paper: predictive
    panel: 5D
    claim: >-
      Only with prediction does the drop grow towards the swap. Value: change at position 3 minus position 1,
      predictive minus negative only.
    paper_value: -0.14
    tests:
      - {analysis: 5D, measure: swap_minus_far, of: predictive, minus: negative only, paired: false, expect: below}
      - {analysis: 5D, measure: swap_minus_far, of: predictive, minus: model-free, paired: false, expect: below,
         smallest_effect: 0.07}
