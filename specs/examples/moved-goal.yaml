# yaml-language-server: $schema=../../docs/spec.schema.json
# Does a predictive encoder help when the goal moves? `make demo` runs this. Copy it and make it yours.
name: moved-goal
description: Learn one goal in two rooms. Then the goal moves, and the encoder may no longer learn.
seeds: 8

agent:
  kind: dqn
  learning_rate: 3e-4

# Each condition is the agent above with some changes.
conditions:
  model-free: {}
  predictive:
    agent:
      losses:
        positive: {weight: 0.01, horizon: 0.5}  # predict the latent states to come
        negative: {weight: 1}                   # and keep different states apart

phases:
  - name: first goal
    episodes: 250
    checkpoint_every: 25
    env:
      kind: grid
      map: |
        ########
        #...#..#
        #.G....#
        #...#..#
        #...#..#
        #......#
        #...#..#
        ########

  - name: second goal
    episodes: 200
    freeze: [encoder]
    reset: [value]
    agent:
      learning_rate: 1e-3
    env:
      map: |
        ########
        #...#..#
        #......#
        #...#..#
        #...#..#
        #....G.#
        #...#..#
        ########

analyses:
  - kind: learning_curve
  - kind: transfer
  - {kind: similarity, phase: first goal, at: all}
  - {kind: latent_map, phase: first goal}
