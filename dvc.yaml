# Every published result: spec -> train -> record -> analyse -> plot -> publish.
vars:
  - predictive:
      [predictive-2b, predictive-2c, predictive-2ef, predictive-2g, predictive-3d,
       predictive-4efg, predictive-5cd, predictive-5fg]
  - all:
      [predictive-2b, predictive-2c, predictive-2ef, predictive-2g, predictive-3d,
       predictive-4efg, predictive-5cd, predictive-5fg, towers]
  - towers_seeds: [0, 1, 2, 3, 4]

stages:
  train:
    foreach: ${predictive}
    do:
      cmd: neuro-repro run specs/${item}.yaml --out results/${item} --stage train --store .store
      deps:
        - neuro_repro/agents/base.py
        - neuro_repro/agents/dense.py
        - neuro_repro/agents/dqn
        - neuro_repro/bits.py
        - neuro_repro/envs
        - neuro_repro/kernels
        - neuro_repro/spec
        - neuro_repro/stages/train.py
        - neuro_repro/streams.py
        - neuro_repro/training
        - specs/${item}.yaml
      outs:
        - results/${item}/checkpoints
        - results/${item}/diverged.csv
        - results/${item}/log.csv
        - results/${item}/runs.csv
        - results/${item}/scores.csv
        - results/${item}/settings.json
  record:
    foreach: ${all}
    do:
      cmd: neuro-repro run specs/${item}.yaml --out results/${item} --stage record
      deps:
        - neuro_repro/envs
        - neuro_repro/recording
        - neuro_repro/stages/record.py
        - results/${item}/checkpoints
        - specs/${item}.yaml
      outs:
        - results/${item}/recordings
  analyse:
    foreach: ${all}
    do:
      cmd: neuro-repro run specs/${item}.yaml --out results/${item} --stage analyse
      deps:
        - neuro_repro/analysis
        - neuro_repro/stages/analyse
        - results/${item}/diverged.csv
        - results/${item}/recordings
        - results/${item}/log.csv
        - specs/${item}.yaml
      outs:
        - results/${item}/tables
  plot:
    foreach: ${all}
    do:
      cmd: neuro-repro run specs/${item}.yaml --out results/${item} --stage plot
      deps:
        - neuro_repro/figures
        - neuro_repro/stages/plot.py
        - results/${item}/tables
      outs:
        - results/${item}/figures
        - results/${item}/report.html
  publish:
    foreach: ${all}
    do:
      cmd: neuro-repro publish results/${item} paper_figures/${item}
      deps:
        - neuro_repro/stages/publish.py
        - results/${item}/figures
        - results/${item}/checkpoints  # stands for runs.csv, which the towers agents lack
        - results/${item}/tables
      outs:
        - paper_figures/${item}: {cache: false}
  # One stage for each agent, because DVC deletes a stage's outputs before it runs.
  train-towers:
    foreach: ${towers_seeds}
    do:
      cmd: neuro-repro publish-agent specs/towers.yaml ${item} .store
      params:
        - specs/towers.yaml: [env, agent, phases]
      deps:
        - neuro_repro/agents/a2c
        - neuro_repro/agents/base.py
        - neuro_repro/agents/dense.py
        - neuro_repro/bits.py
        - neuro_repro/envs/towers
        - neuro_repro/kernels
        - neuro_repro/spec
        - neuro_repro/streams.py
        - neuro_repro/training
      outs:
        - checkpoints/towers-${item}.safetensors: {cache: false}
        - checkpoints/towers-${item}.csv: {cache: false}
  gather-towers:
    cmd: neuro-repro gather-agents specs/towers.yaml results/towers
    deps:
      - checkpoints
      - specs/towers.yaml
    outs:
      - results/towers/checkpoints
      - results/towers/diverged.csv
      - results/towers/log.csv
      - results/towers/settings.json
  claims:
    cmd: neuro-repro gather-claims
    deps:
      - paper_figures/predictive-2b/claims.csv
      - paper_figures/predictive-2c/claims.csv
      - paper_figures/predictive-2ef/claims.csv
      - paper_figures/predictive-2g/claims.csv
      - paper_figures/predictive-3d/claims.csv
      - paper_figures/predictive-4efg/claims.csv
      - paper_figures/predictive-5cd/claims.csv
      - paper_figures/predictive-5fg/claims.csv
      - paper_figures/towers/claims.csv
    outs:
      - paper_figures/claims.csv: {cache: false}
