# Every spec of the papers, tiny and from nothing. It proves the pipeline and the bits, not the science.
stages:
  smoke:
    cmd:
      - rm -rf results && neuro-repro smoke ../../specs/towers*.yaml ../../specs/predictive-*.yaml
      - neuro-repro assemble
    deps:
      - ../../neuro_repro
      - ../../specs
    outs:
      - paper_figures/towers: {cache: false}
      - paper_figures/towers-quick: {cache: false}
      - paper_figures/towers-recipes: {cache: false}
      - paper_figures/predictive-2b: {cache: false}
      - paper_figures/predictive-2c: {cache: false}
      - paper_figures/predictive-2ef: {cache: false}
      - paper_figures/predictive-2g: {cache: false}
      - paper_figures/predictive-3be: {cache: false}
      - paper_figures/predictive-3c: {cache: false}
      - paper_figures/predictive-3d: {cache: false}
      - paper_figures/predictive-3g: {cache: false}
      - paper_figures/predictive-3h: {cache: false}
      - paper_figures/predictive-4efg: {cache: false}
      - paper_figures/predictive-4i: {cache: false}
      - paper_figures/predictive-5cd: {cache: false}
      - paper_figures/predictive-5fg: {cache: false}
      - paper_figures/predictive-a2b: {cache: false}
      - paper_figures/predictive-a2c: {cache: false}
      - paper_figures/predictive-pages: {cache: false}
      - paper_figures/predictive-weights: {cache: false}
  verify:
    cmd: neuro-repro verify
    deps:
      - paper_figures
