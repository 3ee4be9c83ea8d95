PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test test-slow smoke bench docs hashes relock lock

demo: $(READY)  ## Run a small real experiment
	$(BIN)/neuro-repro run specs/examples/moved-goal.yaml --out out/demo

test: $(READY)  ## Lint, types, import order and tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

test-slow: $(READY)  ## An emulated Intel CPU, kills, clusters, a wheel and the longer guides
	$(BIN)/pytest -q -n auto --maxprocesses 4 -m slow

smoke: $(READY)  ## Regenerate every spec at smoke scale from nothing, and check the hashes
	$(BIN)/dvc repro --force pipelines/smoke/dvc.yaml

bench: $(READY)  ## Time every feature beside its baseline
	$(BIN)/pip install -q -c .venv/pins.txt -e '.[peers]'
	$(BIN)/python benchmarks/features.py

docs: $(READY)  ## Regenerate the spec reference and the schema
	$(BIN)/neuro-repro schema > docs/spec.schema.json
	$(BIN)/python scripts/spec_reference.py > docs/spec-reference.md

hashes: $(READY)  ## Accept what is now in paper_figures/ and checkpoints/ as published
	$(BIN)/neuro-repro accept-hashes

relock: smoke  ## After a change that keeps the bits, refresh dvc.lock without recomputing
	$(BIN)/neuro-repro verify --depth runs
	$(BIN)/python scripts/relock.py

lock: $(READY)  ## Pin and hash what pyproject.toml needs, keeping the present versions where they fit
	$(BIN)/python scripts/lock.py

# The hashes are for the image. Here pip must be free to take the platform's own build of torch.
$(READY): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	grep -o '^[a-z][^ ]*' requirements.lock > .venv/pins.txt
	$(BIN)/pip install -q -r .venv/pins.txt
	$(BIN)/pip install -q --no-deps -e . neurogym==2.3.1
	touch $@
