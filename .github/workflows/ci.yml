name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:  # also regenerates every published result

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04]
        python: ["3.11", "3.12", "3.13"]
        include:
          - {os: macos-15, python: "3.11"}
          - {os: macos-15, python: "3.13"}
          - {os: ubuntu-24.04-arm, python: "3.13"}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: make demo test

  slow-tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends qemu-user
      - run: make test-slow

  figure-hashes:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    outputs:
      specs: ${{ steps.index.outputs.specs }}
    steps:
      - uses: actions/checkout@v6
      - run: docker build --tag neuro-repro .
      - name: Regenerate the smoke scale from nothing, and check its hashes
        run: docker run --network none neuro-repro dvc repro pipelines/smoke/dvc.yaml
      - name: Redraw every published figure
        run: docker run --network none --user "$(id -u)" --volume "$PWD:/work" neuro-repro neuro-repro verify --depth figures
      - id: index
        name: List the published specs
        run: echo "specs=$(find pipelines/published -type f -printf '%f\n' | jq -Rnc '[inputs]')" >> "$GITHUB_OUTPUT"

  # A job for each spec, since a hosted runner stops after six hours.
  regenerate:
    if: github.event_name == 'workflow_dispatch'
    needs: figure-hashes
    strategy:
      fail-fast: false
      matrix:
        spec: ${{ fromJSON(needs.figure-hashes.outputs.specs) }}
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    env:
      SPEC: ${{ matrix.spec }}
    steps:
      - uses: actions/checkout@v6
      - run: docker build --tag neuro-repro .
      - run: |
          mkdir repro
          docker run --network none --user "$(id -u)" --volume "$PWD/repro:/work" neuro-repro dvc repro "publish@$SPEC"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.spec }}
          if-no-files-found: error
          path: |
            repro/paper_figures/${{ matrix.spec }}
            repro/checkpoints

  verify-regenerated:
    needs: regenerate
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - run: docker build --tag neuro-repro .
      - uses: actions/download-artifact@v8
        with:
          path: repro
          merge-multiple: true
      - run: |
          docker run --network none --user "$(id -u)" --volume "$PWD/repro:/work" neuro-repro \
            sh -c 'neuro-repro assemble && neuro-repro gather-claims && neuro-repro verify'
