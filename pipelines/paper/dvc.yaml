# Every size, seed and search of the papers. It has not been run, so it has no lock and no hashes.
vars:
  - ../index.yaml

stages:
  paper:
    foreach: ${at_paper_scale}
    do:
      cmd: neuro-repro run ../../specs/${key}.yaml --scale paper --out results/${key} --store ../../.store
      deps:
        - ../../neuro_repro
        - ../../specs/${key}.yaml
      outs:
        - results/${key}
