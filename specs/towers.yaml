# yaml-language-server: $schema=../docs/spec.schema.json
name: towers
description: Mochizuki-Freeman et al.'s agent on their task, trained as their paper states.
seeds: 5

env:
  kind: towers

# The defaults are all that the paper states: its network, a rate of 5e-5, no entropy bonus, 20 x 256 steps.
agent:
  kind: a2c
  # The paper leaves these open. They are as in its authors' later code.
  discount: 0.98
  core_relu: true
  detach_value_target: false
  # Also left open. With Adam's usual 0.9 and 0.999, a swing to one side can cost an agent its count for long.
  adam_beta1: 0.5
  adam_beta2: 0.99
  # Our departure. At a constant rate the swings go on, and training may end in one.
  rate_decay: 0.25

phases:
  - {name: learn, steps: 19998720}  # the whole updates in 20 million steps

scales:
  paper:  # their search for the best settings
    sweep:
      agent.learning_rate: [1e-3, 5e-4, 1e-4, 5e-5, 1e-5]
      agent.entropy_weight: [0, 1e-4, 1e-3]
    analyses: [{kind: learning_curve, of: reward}, {kind: final_score, of: reward, window: 100}]
    claims: []

# Figures and claims use whole trials, arms included. The paper names no exclusion from its 50,000 steps, and the
# thresholds below were set for whole trials. In a trial run the stem alone suited the claims better, so to choose
# it would favour them. The last three analyses give it beside.
analyses:
  - {kind: floor_plan, name: "1", title: "1  The maze"}
  - {kind: learning_curve, name: 2B, title: "2B  Learning the towers task", of: reward, each_seed: true, window: 41}
  - {kind: network, name: "3", title: "3  The agent"}
  - {kind: manifold, name: "4", title: "4  Paths through the GRU's manifold", show: paths}
  - {kind: manifold, name: "5", title: "5  The encoder's manifold", layer: encoder}
  - {kind: manifold, name: "6", title: "6  The GRU's manifold"}
  - {kind: manifold, name: 7-encoder, title: "7  Reconstructing the encoder", layer: encoder, show: reconstruction}
  - {kind: manifold, name: 7-core, title: "7  Reconstructing the GRU", show: reconstruction}
  - {kind: manifold, name: 8-encoder, title: "8  Decoding from the encoder", layer: encoder, show: decoding}
  - {kind: manifold, name: 8-core, title: "8  Decoding from the GRU", show: decoding}
  - {kind: behaviour, name: S1A, title: "S1A  Choices after training"}
  - {kind: behaviour, name: S1B, title: "S1B  Choices after training", show: confusion}
  - {kind: behaviour, name: S2A, title: "S2A  Choices before training", untrained: true, trials: 200}
  - {kind: behaviour, name: S2B, title: "S2B  Choices before training", untrained: true, trials: 200, show: confusion}
  - {kind: manifold, name: S3, title: "S3  t-SNE of the encoder", layer: encoder, show: tsne}
  - {kind: manifold, name: S4, title: "S4  t-SNE of the GRU", show: tsne}
  - {kind: tuning, name: S5, title: "S5  The encoder's units before training", layer: encoder, untrained: true}
  - {kind: tuning, name: S6, title: "S6  The encoder's units after training", layer: encoder}
  - {kind: tuning, name: S7, title: "S7  The GRU's units before training", untrained: true}
  - {kind: tuning, name: S8, title: "S8  The GRU's units after training"}
  - &stem {kind: manifold, name: stem-core, title: "The GRU's manifold, on the stem alone", stem_only: true,
           dims: [1, 3, 7], controls: false}
  - {<<: *stem, name: stem-encoder, title: "Decoding from the encoder, on the stem alone", layer: encoder,
     show: decoding}
  - {kind: tuning, name: stem-tuning, title: "The GRU's units, on the stem alone", stem_only: true}

# Five agents are few, so each threshold must hold in every one. 6.63 and 2.58 are p = 0.05 over five agents.
claims:
  - paper: towers
    panel: "2B"
    claim: >-
      Agents become nearly perfect.
    paper_value: 10
    tests:
      - {<<: &each {of: default, every_seed: true}, analysis: S1A, measure: reward, expect: above, bound: 9}
      - {<<: *each, analysis: S1A, measure: accuracy, expect: above, bound: 0.95}
  - paper: towers
    panel: "2B"
    claim: >-
      A learning rate of 5e-5 without an entropy bonus is the best of 15 settings.
  - paper: towers
    panel: "S1"
    claim: >-
      Errors lie near zero evidence.
    tests:
      - {<<: *each, analysis: S1A, measure: errors_near_zero, expect: above, bound: 0.8}
      - {<<: *each, analysis: S1A, measure: easy_accuracy, expect: above, bound: 0.98}
  - paper: towers
    panel: "S1"
    claim: >-
      Errors are not tied to particular counts.
    tests:
      - {<<: *each, analysis: S1A, measure: count_effect, expect: below, bound: 6.63}
  - paper: towers
    panel: "S2"
    claim: >-
      Untrained agents ignore the evidence.
    tests:
      - {<<: *each, analysis: S2A, measure: slope_t, expect: below, bound: 2.58}
  - paper: towers
    panel: "7"
    claim: >-
      Two or three dimensions suffice.
    tests:
      - {<<: *each, analysis: 7-core, measure: index_ratio, expect: above, bound: 0.9}
      - {<<: *each, analysis: 7-core, measure: error_drop, expect: above, bound: 0.75}
      - {<<: *each, analysis: 7-encoder, measure: index_ratio, expect: above, bound: 0.9}
      - {<<: *each, analysis: 7-encoder, measure: error_drop, expect: above, bound: 0.75}
  - paper: towers
    panel: "8"
    claim: >-
      The GRU's manifold holds evidence and position.
    tests:
      - {<<: *each, analysis: 8-core, measure: evidence_r, expect: above, bound: 0.8}
      - {<<: *each, analysis: 8-core, measure: position_r, expect: above, bound: 0.8}
  - paper: towers
    panel: "8"
    claim: >-
      The GRU's manifold holds little luminance.
    tests:
      - {<<: *each, analysis: 8-core, measure: luminance_gap, expect: above, bound: 0.3}
  - paper: towers
    panel: "6"
    claim: >-
      Position and evidence grow in nearly perpendicular directions of the first two dimensions.
    tests:
      - {<<: *each, analysis: "6", measure: off_perpendicular, expect: below, bound: 30}
      - {<<: *each, analysis: "6", measure: gradient_rank, expect: above, bound: 0.7}
  - paper: towers
    panel: "4"
    claim: >-
      Paths advance together, then split by evidence.
    tests:
      - {<<: *each, analysis: "4", measure: path_split, expect: above, bound: 3}
  - paper: towers
    panel: "5"
    claim: >-
      The encoder's manifold holds luminance and position, and little evidence.
    tests:
      - {<<: *each, analysis: "5", measure: luminance_r, expect: above, bound: 0.7}
      - {<<: *each, analysis: "5", measure: position_r, expect: above, bound: 0.5}
      - {<<: *each, analysis: "5", measure: evidence_r, expect: below, bound: 0.3}
  - paper: towers
    panel: "8"
    claim: >-
      All 180 GRU units still carry luminance, which 3 dimensions lose.
    tests:
      - {<<: *each, analysis: 8-core, measure: full_luminance_r, expect: above, bound: 0.7}
      - {<<: *each, analysis: 8-core, measure: full_luminance_gain, expect: above, bound: 0.3}
      - {<<: *each, analysis: 8-core, measure: full_evidence_r, expect: above, bound: 0.9}
      - {<<: *each, analysis: 8-core, measure: full_position_r, expect: above, bound: 0.9}
  - paper: towers
    panel: "8"
    claim: >-
      The whole encoder resembles its manifold, with evidence last in both.
    tests:
      - {<<: *each, analysis: 8-encoder, measure: evidence_last, expect: above, bound: 0}
  - paper: towers
    panel: "S3"
    claim: >-
      t-SNE of the encoder is less orderly than MIND.
    tests:
      - {<<: *each, analysis: S3, measure: tsne_gap, expect: above, bound: 0}
  - paper: towers
    panel: "S4"
    claim: >-
      t-SNE of the GRU is less orderly than MIND.
    tests:
      - {<<: *each, analysis: S4, measure: tsne_gap, expect: above, bound: 0}
  - paper: towers
    panel: "S8"
    claim: >-
      Most GRU units are monotonic in evidence and position.
    tests:
      - {<<: *each, analysis: S8, measure: monotonic_in_evidence, expect: above, bound: 0.5}
      - {<<: *each, analysis: S8, measure: monotonic_in_position, expect: above, bound: 0.5}
  - paper: towers
    panel: "S8"
    claim: >-
      Separate populations grow with left and with right evidence.
    tests:
      - {<<: *each, analysis: S8, measure: rarer_sign, expect: above, bound: 0.2}
