# yaml-language-server: $schema=../docs/spec.schema.json
name: towers-paper-recipe
description: Mochizuki-Freeman et al.'s training as they print it. Whatever is not named here is theirs.
seeds: 5

env:
  kind: towers

agent:
  kind: a2c

phases:
  - {name: learn, steps: 19998720}  # the whole updates in 20 million steps

scales:
  paper:  # their search for the best settings
    sweep:
      agent.learning_rate: [1e-3, 5e-4, 1e-4, 5e-5, 1e-5]
      agent.entropy_weight: [0, 1e-4, 1e-3]
