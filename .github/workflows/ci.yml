name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      runner:
        description: The runner for the full regeneration
        default: ubuntu-24.04

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends qemu-user
      - run: make test test-slow
        env:
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu

  figure-hashes:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: docker build --tag neuro-repro .
      - name: Regenerate the smoke scale from nothing, and check its hashes
        run: docker run --network none neuro-repro dvc repro pipelines/smoke/dvc.yaml
      - name: Redraw every published figure
        run: docker run --network none --user "$(id -u)" --volume "$PWD:/work" neuro-repro neuro-repro verify --depth figures

  regenerate:
    if: github.event_name == 'workflow_dispatch'
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v4
      - run: docker build --tag neuro-repro .
      - name: Regenerate every published result
        run: |
          mkdir "$RUNNER_TEMP/repro"
          docker run --network none --user "$(id -u)" --volume "$RUNNER_TEMP/repro:/work" neuro-repro dvc repro
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: regenerated
          path: |
            ${{ runner.temp }}/repro/paper_figures/*/**
            ${{ runner.temp }}/repro/paper_figures/claims.csv
            ${{ runner.temp }}/repro/checkpoints
