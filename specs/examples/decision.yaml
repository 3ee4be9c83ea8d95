# yaml-language-server: $schema=../../docs/spec.schema.json
# Three recurrent cores on one of NeuroGym's tasks. To install that, see docs/gymnasium.md.
name: decision
seeds: 4

env: {kind: gymnasium, id: PerceptualDecisionMaking-v0}

agent:
  kind: a2c
  core_size: 32
  head_layers: [32]
  environments: 16
  rollout: 20
  learning_rate: 3e-3
  entropy_weight: 0.01

sweep:
  agent.core: [gru, lstm, rnn]

phases:
  - {name: learn, steps: 150000}

analyses:
  - {kind: learning_curve}
  - {kind: tuning, variables: [time, coh], steps: 5000}
