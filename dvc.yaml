# Every published result: spec -> plan -> train -> record -> analyse -> plot -> publish -> claims -> verify.
# The stages depend on their part of the plan, not on the spec, so an edit reruns only what it affects.
vars:
  - pipelines/index.yaml

stages:
  plan:
    foreach: ${analysed}
    do:
      cmd: neuro-repro plan specs/${key}.yaml results/plans/${key}
      deps:
        - neuro_repro/spec
        - neuro_repro/stages/pipeline.py
        - specs/${key}.yaml
        - specs/plugins
      outs:
        - results/plans/${key}/analyse.json
        - results/plans/${key}/record.json
        - results/plans/${key}/train.json
  train:
    foreach: ${trained}
    do:
      cmd: neuro-repro run specs/${key}.yaml --out results/${key} --stage train --store .store
      deps:
        - neuro_repro/agents/${item.agent}
        - neuro_repro/agents/dense.py
        - neuro_repro/bits.py
        - neuro_repro/envs/${item.tasks}
        - neuro_repro/envs/gym.py
        - neuro_repro/kernels
        # The plan leaves defaults out, and these hold them.
        - neuro_repro/spec/${item.agent}.py
        - neuro_repro/spec/grid.py
        - neuro_repro/spec/gym.py
        - neuro_repro/spec/layers.py
        - neuro_repro/spec/phase.py
        - neuro_repro/spec/towers.py
        - neuro_repro/spec/tracks.py
        - neuro_repro/stages/train.py
        - neuro_repro/streams.py
        - neuro_repro/training/checkpoint.py
        - neuro_repro/training/fit.py
        - neuro_repro/training/trainer.py
        - results/plans/${key}/train.json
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
      params:
        - specs/towers.yaml: [env, agent, phases]
      deps:
        - neuro_repro/agents/a2c
        - neuro_repro/agents/dense.py
        - neuro_repro/bits.py
        - neuro_repro/envs/towers
        - neuro_repro/kernels
        - neuro_repro/spec/a2c.py
        - neuro_repro/spec/layers.py
        - neuro_repro/spec/phase.py
        - neuro_repro/spec/towers.py
        - neuro_repro/streams.py
        - neuro_repro/training/checkpoint.py
        - neuro_repro/training/fit.py
        - neuro_repro/training/trainer.py
      outs:
        - checkpoints/towers-${item}.safetensors: {cache: false}
        - checkpoints/towers-${item}.csv: {cache: false}
  gather-towers:
    foreach: ${shipped}
    do:
      cmd: neuro-repro gather-agents specs/${item}.yaml results/${item}
      deps:
        - checkpoints
        - specs/${item}.yaml
      outs:
        - results/${item}/checkpoints
        - results/${item}/diverged.csv
        - results/${item}/log.csv
        - results/${item}/settings.json
  record:
    foreach: ${analysed}
    do:
      cmd: neuro-repro run specs/${key}.yaml --out results/${key} --stage record
      deps:
        - neuro_repro/agents/${item.agent}
        - neuro_repro/agents/dense.py
        - neuro_repro/analysis/fields.py
        - neuro_repro/envs/${item.tasks}
        - neuro_repro/envs/gym.py
        - neuro_repro/kernels
        - neuro_repro/recording/${item.agent}.py
        - neuro_repro/recording/actors.py
        - neuro_repro/recording/format.py
        - neuro_repro/recording/layers.py
        - neuro_repro/recording/play.py
        - neuro_repro/recording/swap.py
        - neuro_repro/stages/lesion.py
        - neuro_repro/stages/record.py
        - neuro_repro/streams.py
        - results/${key}/checkpoints
        - results/${key}/settings.json
        - results/plans/${key}/record.json
      outs:
        - results/${key}/recordings
  analyse:
    foreach: ${analysed}
    do:
      cmd: neuro-repro run specs/${key}.yaml --out results/${key} --stage analyse
      deps:
        - neuro_repro/analysis
        - neuro_repro/envs/${item.tasks}
        - neuro_repro/figures/chart.py
        - neuro_repro/spec/analyses.py
        - neuro_repro/spec/claims.py
        - neuro_repro/spec/differences.py
        - neuro_repro/spec/dqn_analyses.py
        - neuro_repro/spec/layer_analyses.py
        - neuro_repro/spec/towers_analyses.py
        - neuro_repro/stages/analyse
        - neuro_repro/stages/notices.py
        - neuro_repro/stages/tables.py
        - neuro_repro/streams.py
        - results/${key}/diverged.csv
        - results/${key}/log.csv
        - results/${key}/recordings
        - results/${key}/settings.json
        - results/plans/${key}/analyse.json
      outs:
        - results/${key}/tables
  plot:
    foreach: ${analysed}
    do:
      cmd: neuro-repro run specs/${key}.yaml --out results/${key} --stage plot
      deps:
        - neuro_repro/figures
        - neuro_repro/stages/plot.py
        - results/${key}/tables
      outs:
        - results/${key}/figures
        - results/${key}/report.html
  publish:
    foreach: ${published}
    do:
      cmd: neuro-repro publish results/${item} paper_figures/${item}
      deps:
        - neuro_repro/stages/publish.py
        - results/${item}/checkpoints  # stands for runs.csv, which the towers agents lack
        - results/${item}/figures
        - results/${item}/recordings
        - results/${item}/tables
      outs:
        - paper_figures/${item}: {cache: false}
  claims:
    cmd:
      - neuro-repro assemble
      - neuro-repro gather-claims
    deps:
      - neuro_repro/figures
      - neuro_repro/stages/gallery.py
      - neuro_repro/stages/pages.py
      - neuro_repro/stages/publish.py
      - neuro_repro/stages/recipes.py
      - paper_figures/predictive-2b
      - paper_figures/predictive-2c
      - paper_figures/predictive-2ef
      - paper_figures/predictive-2g
      - paper_figures/predictive-3be
      - paper_figures/predictive-3c
      - paper_figures/predictive-3d
      - paper_figures/predictive-3g
      - paper_figures/predictive-3h
      - paper_figures/predictive-4efg
      - paper_figures/predictive-4i
      - paper_figures/predictive-5cd
      - paper_figures/predictive-5fg
      - paper_figures/predictive-a2b
      - paper_figures/predictive-a2c
      - paper_figures/towers
      - paper_figures/towers-quick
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
