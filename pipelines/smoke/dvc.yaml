# Every spec of the papers, tiny and from nothing. It proves the pipeline and the bits, not the science.
stages:
  smoke:
    cmd:
      - rm -rf results paper_figures/*/
      - neuro-repro smoke ../../specs/towers*.yaml ../../specs/predictive-*.yaml
      - neuro-repro assemble
    deps:
      - ../../neuro_repro
      - ../../specs
    outs:
      - paper_figures: {cache: false, persist: true}  # It also holds the hashes, which must stay.
  verify:
    cmd: neuro-repro verify
    deps:
      - paper_figures
