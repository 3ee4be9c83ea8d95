# yaml-language-server: $schema=../docs/spec.schema.json
name: towers-predictive
description: >-
  A question that neither paper asks. Do Fang & Stachenfeld's predictive losses change how fast
  Mochizuki-Freeman et al.'s agent learns the towers task, and the manifold of its GRU?
seeds: 8
first_seed: 200  # The quick recipe was found on seeds from 100.

env:
  kind: towers

# The recipe of towers-quick.yaml.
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

conditions:
  plain: {}
  predictive:
    agent:
      # 100 times the first paper's weights. In seed 999's first updates, those gave the encoder's last layer a
      # hundredth of the A2C's own gradient; these give it about as much.
      losses: {positive: {weight: 1}, negative: {weight: 10}}

phases:
  - {name: learn, steps: 3072000}

analyses:
  - {kind: learning_curve, name: learning, title: Learning with and without predictive losses, window: 25}
  - {kind: manifold, name: manifold, title: The GRU's manifold, show: decoding, steps: 30000, dims: [3, 7],
     controls: false, tsne_points: 300}
  - {kind: similarity, name: encoder, title: The encoder's features, layer: encoder, steps: 30000}

claims:
  - panel: encoder
    claim: The losses reach the encoder, whose features for different frames become less alike.
    smallest_effect: 0.02
    tests: [{analysis: encoder, measure: cosine, of: predictive, minus: plain, expect: below}]
  - panel: learning
    claim: With predictive losses the agent learns faster.
    smallest_effect: 0.03
    tests: [{analysis: learning, measure: area, of: predictive, minus: plain, expect: above}]
  - panel: manifold
    claim: With predictive losses, three dimensions of the GRU's manifold hold more of the evidence.
    smallest_effect: 0.1
    tests: [{analysis: manifold, measure: evidence_r, of: predictive, minus: plain, expect: above}]
  - panel: manifold
    claim: With predictive losses, those three dimensions hold less of the luminance.
    smallest_effect: 0.1
    tests: [{analysis: manifold, measure: luminance_r, of: predictive, minus: plain, expect: below}]
