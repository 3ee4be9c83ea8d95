# yaml-language-server: $schema=../docs/spec.schema.json
# An example that needs a clone, since it starts from the shipped agents.
name: delay
description: Do the shipped towers agents hold their count over a delay that they never met?
seeds: 5
start_from: ../checkpoints/towers-{seed}.safetensors

sweep:
  env.delay: [0, 80]

phases:
  - {name: test, episodes: 200, learn: false}

analyses:
  - {kind: final_score}
  - {kind: evidence_weights, steps: 40000}
  - {kind: choice_sequences, steps: 40000}
  - {kind: joint_fields, steps: 40000}
