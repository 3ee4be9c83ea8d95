# Every size, seed and search of the papers. It has not been run, so it has no lock and no hashes.
stages:
  paper:
    foreach:
      - predictive-2b
      - predictive-2c
      - predictive-2ef
      - predictive-2g
      - predictive-3be
      - predictive-3c
      - predictive-3d
      - predictive-3g
      - predictive-3h
      - predictive-4efg
      - predictive-4i
      - predictive-5cd
      - predictive-5fg
      - predictive-a2b
      - predictive-a2c
      - predictive-weights
      - towers
      - towers-quick
    do:
      cmd: neuro-repro run ../../specs/${item}.yaml --scale paper --out results/${item} --store ../../.store
      deps:
        - ../../neuro_repro
        - ../../specs/${item}.yaml
      outs:
        - results/${item}
