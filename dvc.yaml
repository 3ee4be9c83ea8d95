# Every published result: spec -> plan -> train -> record -> analyse -> plot -> publish -> claims -> verify.
# A plan holds what each stage takes from the spec, and a fingerprint of the code that it runs. The stages depend
# on those, so an edit reruns only what it affects, and a comment nothing.
vars:
  - pipelines/index.yaml

stages:
  plan:
    foreach: ${analysed}
    do:
      cmd: neuro-repro plan specs/${key}.yaml results/plans/${key}
      deps:
        - neuro_repro
        - specs/${key}.yaml
        - specs/plugins
      outs:
        - results/plans/${key}/analyse.json
        - results/plans/${key}/analyse-code.json
        - results/plans/${key}/record.json
        - results/plans/${key}/record-code.json
        - results/plans/${key}/train.json
        - results/plans/${key}/train-code.json
  train:
    foreach: ${trained}
    do:
      cmd: neuro-repro run specs/${key}.yaml --out results/${key} --stage train --store .store
      deps:
        - results/plans/${key}/train.json
        - results/plans/${key}/train-code.json
      outs:
        - results/${key}/checkpoints
        - results/${key}/diverged.csv
        - results/${key}/log.csv
        - results/${key}/runs.csv
        - results/${key}/scores.csv
        - results/${key}/settings.json
  # One stage for each agent, because DVC deletes a stage's outputs before it runs.
  train-towers:
    foreach: ${shipped_seeds}
    do:
      cmd: neuro-repro publish-agent specs/towers.yaml ${item} .store
      deps:
        - results/plans/towers/train.json
        - results/plans/towers/train-code.json
      outs:
        - checkpoints/towers-${item}.safetensors: {cache: false}
        - checkpoints/towers-${item}.csv: {cache: false}
  gather-towers:
    foreach: ${shipped}
    do:
      cmd: neuro-repro gather-agents specs/${key}.yaml results/${key}
      deps:
        - checkpoints
        - results/plans/${key}/train.json
      outs:
        - results/${key}/checkpoints
        - results/${key}/diverged.csv
        - results/${key}/log.csv
        - results/${key}/settings.json
  record:
    foreach: ${analysed}
    do:
      cmd: neuro-repro run specs/${key}.yaml --out results/${key} --stage record
      deps:
        - results/${key}/checkpoints
        - results/${key}/settings.json
        - results/plans/${key}/record.json
        - results/plans/${key}/record-code.json
      outs:
        - results/${key}/recordings
  analyse:
    foreach: ${analysed}
    do:
      cmd: neuro-repro run specs/${key}.yaml --out results/${key} --stage analyse
      deps:
        - results/${key}/diverged.csv
        - results/${key}/log.csv
        - results/${key}/recordings
        - results/${key}/settings.json
        - results/plans/${key}/analyse.json
        - results/plans/${key}/analyse-code.json
      outs:
        - results/${key}/tables
  plot:
    foreach: ${analysed}
    do:
      cmd: neuro-repro run specs/${key}.yaml --out results/${key} --stage plot
      deps:
        - neuro_repro/figures
        - neuro_repro/pipeline/plot.py
        - results/${key}/tables
      outs:
        - results/${key}/figures
        - results/${key}/report.html
  publish:
    foreach: ${published}
    do:
      cmd: neuro-repro publish results/${key} paper_figures/${key} --stamp pipelines/published/${key}
      deps:
        - neuro_repro/pipeline/publish.py
        - results/${key}/checkpoints  # stands for runs.csv, which the towers agents lack
        - results/${key}/figures
        - results/${key}/recordings
        - results/${key}/tables
      outs:
        - paper_figures/${key}: {cache: false}
        - pipelines/published/${key}: {cache: false}
  claims:
    cmd:
      - neuro-repro assemble
      - neuro-repro gather-claims
    deps:
      - neuro_repro/figures
      - neuro_repro/pipeline
      - pipelines/published
    outs:
      - paper_figures/README.md: {cache: false}
      - paper_figures/claims.csv: {cache: false}
      - paper_figures/predictive-pages: {cache: false}
      - paper_figures/towers-recipes: {cache: false}
    metrics:
      - paper_figures/claims.json: {cache: false}
  verify:
    cmd: neuro-repro verify
    deps:
      - checkpoints
      - paper_figures
