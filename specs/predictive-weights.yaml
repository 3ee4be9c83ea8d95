# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-weights
description: Fang & Stachenfeld, appendix A.2. The search for the weights of the auxiliary losses.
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
  latent_size: 10
  at_goal: bootstrap_from_start
  sampling: adjacent

conditions:
  negative only:
    agent:
      losses:
        negative: {weight: 1}
  horizon 0:
    agent:
      losses:
        positive: {weight: 0.01}
        negative: {weight: 1}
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
        positive: {weight: 0.01, horizon: 0.8}
        negative: {weight: 1}

phases:
  - {name: forage, episodes: 601}

# The search is run at paper scale only. It covers every pair of weights that the paper lists, and a few more.
scales:
  paper:
    sweep:
      agent.losses.negative.weight: [0.01, 0.1, 1, 10, 100]
      agent.losses.positive.weight: [1e-4, 1e-3, 0.01]

analyses:
  - {kind: final_score, title: Final score by the weights of the losses}
