# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-3g
description: Fang & Stachenfeld, figure 3G. Transfer when the cells swap their images.
seeds: 60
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
  latent_size: 17
  value_layers: [32, 16]
  epsilon: 0.4
  at_goal: bootstrap_from_start
  sampling: adjacent

conditions:
  negative only:
    agent:
      losses:
        negative: {weight: 100}
  horizon 0:
    agent:
      losses:
        positive: {weight: 0.01}
        negative: {weight: 0.1}
  horizon 0.25:
    agent:
      losses:
        positive: {weight: 0.01, horizon: 0.25}
        negative: {weight: 1}
  horizon 0.5:
    agent:
      losses:
        positive: {weight: 0.01, horizon: 0.5}
        negative: {weight: 1}
  horizon 0.8:
    agent:
      losses:
        positive: {weight: 1e-4, horizon: 0.8}
        negative: {weight: 1}

phases:
  - {name: task A, episodes: 1201}
  - name: task B
    episodes: 501
    freeze: [encoder]
    reset: [value, prediction, optimiser]
    env: {shuffled: true}
    agent:
      learning_rate: 1e-3
      epsilon: 1
      replay_size: 100000
      losses: {positive: null, negative: null}  # with the encoder frozen, they cannot touch the score

analyses:
  - {kind: learning_curve, name: 3G, title: "3G  Transfer to shuffled transitions", window: 25}

# At episode 200 the paper's scores differ by 0.14 or more, so we take 0.1 for their mean. With SDs of up to 0.23, 90%
# power needs 60 seeds.
claims:
  - paper: predictive
    panel: 3G
    claim: >-
      After shuffling, the agent with only the negative loss learns fastest (the paper, at episode 200: 0.92
      against 0.65 to 0.78). Value: its mean score in task B minus that of each predictive agent.
    tests:
      - {analysis: 3G, measure: area, of: negative only, minus: horizon 0, expect: above, smallest_effect: 0.05}
      - {analysis: 3G, measure: area, of: negative only, minus: horizon 0.25, expect: above, smallest_effect: 0.05}
      - {analysis: 3G, measure: area, of: negative only, minus: horizon 0.5, expect: above, smallest_effect: 0.05}
      - {analysis: 3G, measure: area, of: negative only, minus: horizon 0.8, expect: above, smallest_effect: 0.05}
