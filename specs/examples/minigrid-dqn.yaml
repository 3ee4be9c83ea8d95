# yaml-language-server: $schema=../../docs/spec.schema.json
# The DQN in Minigrid's smallest empty room. It needs: pip install minigrid
name: minigrid-dqn
seeds: 2

env:
  kind: gymnasium
  id: MiniGrid-Empty-5x5-v0

agent:
  kind: dqn
  encoder: [{kind: conv, channels: 16, kernel: 2}, {kind: linear, units: 64}]
  latent_size: 32
  value_layers: [64]
  learning_rate: 1e-3
  epsilon: 0.5
  target_every: 100
  test_episodes: 1  # there is one start
  losses: {positive: {weight: 0.01}, negative: {weight: 0.1}}

phases:
  - {name: learn, episodes: 60}
