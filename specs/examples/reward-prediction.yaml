# yaml-language-server: $schema=../../docs/spec.schema.json
# Does predicting reward shape the latent state? The loss and one analysis come from a plug-in.
name: reward-prediction
plugin: reward_prediction.py
seeds: 8

env:
  kind: grid
  goal: random
  map: |
    ########
    #......#
    #......#
    #......#
    #......#
    #......#
    #......#
    ########

agent: {kind: dqn, learning_rate: 5e-4, target_every: 200}

conditions:
  model-free: {}
  reward prediction:
    agent:
      losses:
        reward_prediction: {weight: 1, units: 16}  # the class RewardPrediction, with its option

phases:
  - {name: forage, episodes: 100}

analyses:
  - {kind: learning_curve}
  - {kind: dimensionality, layer: latent}
  # Silences the most informative units of the latent state, and as many random ones.
  - {kind: lesion, layer: latent, rank_by: information, counts: [1, 2, 4]}
