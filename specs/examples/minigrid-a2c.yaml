# yaml-language-server: $schema=../../docs/spec.schema.json
# The A2C in Minigrid's smallest empty room. It needs: pip install minigrid
name: minigrid-a2c
seeds: 2

env:
  kind: gymnasium
  id: MiniGrid-Empty-5x5-v0

agent:
  kind: a2c
  encoder: [{kind: conv, channels: 16, kernel: 2}, {kind: linear, units: 64}]  # the default is larger than this needs
  core_size: 64
  head_layers: [64]
  environments: 16
  rollout: 16
  learning_rate: 1e-3
  discount: 0.9
  standardise: 0.05
  initial: {encoder_gain: 2.45, actor_gain: 0.1}
  entropy_weight: 0.01
  gradient_clip: 0.5

phases:
  - {name: learn, steps: 25000}
