# yaml-language-server: $schema=../docs/spec.schema.json
name: predictive-5fg
description: Fang & Stachenfeld, figures 5E to 5G, A.5B and A.5C. Selectivity for a rewarded grating.
seeds: 20
first_seed: 100  # earlier seeds guided the tests

env:
  kind: corridor
  wrong_lick: 0

agent:
  kind: dqn
  latent_size: 32
  learning_rate: 1e-5
  encoder_clip: 0.05
  at_goal: bootstrap

conditions:
  predictive:
    agent:
      losses:
        positive: {weight: 0.01}
        negative: {weight: 0.001}
  no value learning:
    agent:
      losses:
        value: {weight: 0}
        positive: {weight: 0.1}
        negative: {weight: 0.01}

phases:
  - {name: discriminate, episodes: 301, checkpoint_every: 300}

analyses:
  - {kind: learning_curve, name: 5E, title: "5E  Learning to lick after the vertical grating"}
  - {kind: selectivity, name: 5F, title: "5F  Selectivity before and after learning", layer: encoder.pool1, shown: [predictive]}
  - {kind: selectivity, name: 5G, title: "5G  Selective units", layer: encoder.pool1, shown: [predictive], show: shares}
  - {kind: selectivity, name: A.5B, title: "A.5B  Selectivity without value learning", layer: encoder.pool1, shown: [no value learning]}
  - {kind: selectivity, name: A.5C, title: "A.5C  Selective units without value learning", layer: encoder.pool1, shown: [no value learning], show: shares}

# The paper's pooled t implies a shift of about 0.11. The SDs are about 0.07 for it and 0.04 for the gains, so 13
# seeds give 90% power.
claims:
  - paper: predictive
    panel: 5F
    claim: >-
      Selectivity moves towards the rewarded grating (the paper: pooled t = -12.43). Value: change in each
      seed's mean selectivity.
    paper_value: 0.11
    tests:
      - {analysis: 5F, measure: shift, of: predictive, expect: above}
  - paper: predictive
    panel: 5G
    claim: >-
      More units become selective, mainly for the rewarded grating. Value: gain in the share that prefer it.
    paper_value: 0.08
    tests:
      - {analysis: 5G, measure: vertical_gain, of: predictive, expect: above}
      - {analysis: 5G, measure: vertical_minus_angled_gain, of: predictive, expect: above, smallest_effect: 0.02}
  - paper: predictive
    panel: A.5B
    claim: >-
      Without value learning, selectivity does not move so (the paper: pooled t = -0.24). Value: the shift with
      value learning minus that without.
    paper_value: 0.11
    tests:
      - {analysis: A.5B, measure: shift, of: predictive, minus: no value learning, expect: above}
