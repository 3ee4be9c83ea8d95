# yaml-language-server: $schema=../../docs/spec.schema.json
# A task whose observations are vectors. The seeds train as one batch.
name: cartpole
seeds: 4

env: {kind: gymnasium, id: CartPole-v1}

agent:
  kind: a2c
  core_size: 32
  head_layers: [32]
  environments: 16
  rollout: 20
  learning_rate: 2e-3
  gradient_clip: 0.5
  value_weight: 0.01
  rate_decay: 0.5

phases:
  - {name: learn, steps: 200000}
  - {name: test, episodes: 20, learn: false}
