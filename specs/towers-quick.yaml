# yaml-language-server: $schema=../docs/spec.schema.json
name: towers-quick
description: >-
  Mochizuki-Freeman et al.'s network on their task, with a recipe of ours that learns it in minutes. Its agents
  choose as well as the paper's, but their geometry differs.
seeds: 5

env:
  kind: towers

agent:
  kind: a2c
  learning_rate: 1e-3
  rate_factors: {encoder: 0.01, core: 0.2}
  rate_decay: 0.75
  adam_beta2: 0.99
  gradient_clip: 0.5
  value_weight: 0.1
  balance_weight: 0.2
  standardise: 0.02
  initial:
    encoder_gain: 2.45
    actor_gain: 0.1
    forward_bias: 4
    memory_span: [200, 2000]
    memory_share: 0.75

phases:
  - {name: learn, steps: 3072000}

analyses:
  - {kind: learning_curve, name: learning, title: Learning with the quick recipe, of: reward, each_seed: true}
  - {kind: behaviour, name: choices, title: Choices after the quick recipe}
  - {kind: manifold, name: manifold, title: The GRU's manifold after the quick recipe, dims: [3, 7], controls: false,
     tsne_points: 1200}
