# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-3h
description: Fang & Stachenfeld, figure 3H. Transfer to shuffled transitions, by how much task A was explored.
seeds: 120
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
  at_goal: bootstrap_from_start
  sampling: adjacent

conditions:
  negative only:
    agent:
      losses:
        negative: {weight: 100}
  horizon 0.8:
    agent:
      losses:
        positive: {weight: 1e-4, horizon: 0.8}
        negative: {weight: 1}

sweep:
  phases.0.agent.epsilon, phases.0.episodes: [[0.4, 1201], [0.6, 901], [0.8, 601], [1, 601]]

phases:
  - {name: task A, episodes: 601}
  - name: task B
    episodes: 166
    freeze: [encoder]
    reset: [value, prediction, optimiser]
    env: {shuffled: true}
    agent:
      learning_rate: 1e-3
      epsilon: 1
      replay_size: 100000
      losses: {positive: null, negative: null}  # with the encoder frozen, they cannot touch the score

scales:
  smoke:
    sweep: {phases.0.agent.epsilon: [0.4, 1]}

analyses:
  - {kind: final_score, name: 3H, title: "3H  Score around episode 150 of task B", phase: task B, window: 30}

# The slope's SD is about 0.55, so 46 seeds give 90% power at the paper's value. It takes 120 to rule out half of that
# value three times in four, if there is no effect.
claims:
  - paper: predictive
    panel: 3H
    claim: >-
      The negative-only agent's lead grows as exploration falls. Value: slope of that lead on epsilon.
    paper_value: -0.27
    tests:
      - {analysis: 3H, measure: score, of: negative only, minus: horizon 0.8, across: phases.0.agent.epsilon, expect: below}
