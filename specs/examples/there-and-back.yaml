# yaml-language-server: $schema=../../docs/spec.schema.json
# A-B-A: the goal moves away and then returns. Is the old goal relearned faster if old memories are replayed?
name: there-and-back
seeds: 8

agent:
  kind: dqn
  learning_rate: 1e-3
  target_every: 200

env:
  kind: grid
  goal: random      # each seed has its own
  goal_distance: 3  # how far a move takes it, at the least
  map: |
    ########
    #......#
    #......#
    #......#
    #......#
    #......#
    ########

phases:
  - {name: A, episodes: 80}
  - {name: B, episodes: 80, env: {goal_moves: 1}}
  - {name: A again, episodes: 80, env: {goal_moves: 0}}

# All conditions share phase A, which is trained once.
conditions:
  from scratch:  # the control, and the baseline because it comes first
    phases:
      B: {reset: [encoder, value]}
      A again: {reset: [encoder, value]}
  weights carry over: {}
  replay carries over too:
    phases:
      B: {keep: [replay]}
      A again: {keep: [replay]}
