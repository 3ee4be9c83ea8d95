# The specs that the pipelines run, each named once. `neuro-repro track specs/NAME.yaml` adds one to `trained`.
papers: &papers
  predictive-2b:
  predictive-2c:
  predictive-2ef:
  predictive-2g:
  predictive-3be:
  predictive-3d:
  predictive-3g:
  predictive-3h:
  predictive-4efg:
  predictive-4i:
  predictive-5cd:
  predictive-5fg:
  predictive-a2b:
  towers-predictive:
  towers-quick:
# Published as version 0.2.0 made them; see docs/reproducibility.md.
kept: &kept
  predictive-3c:
  predictive-a2c:
# Its agents are in git, so it has a stage for each seed.
shipped: &shipped
  towers:
shipped_seeds: [0, 1, 2, 3, 4]

trained: &trained
  <<: *papers
analysed: {<<: [*trained, *shipped]}
published: {<<: [*papers, *shipped]}
at_paper_scale: {<<: [*papers, *kept, *shipped], predictive-weights: }
