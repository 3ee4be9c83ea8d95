PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test bench docs hashes relock lock

demo: $(READY)  ## Run a small real experiment
	$(BIN)/neuro-repro run specs/examples/moved-goal.yaml --out out/demo

test: $(READY)  ## Lint, types, import order and tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

bench: $(READY)  ## Measure speed beside the plain implementations
	$(BIN)/pip install -q -c requirements.lock -e '.[peers]'
	$(BIN)/python benchmarks/training.py
	$(BIN)/python benchmarks/towers_env.py
	$(BIN)/python benchmarks/mind.py

docs: $(READY)  ## Regenerate the spec reference and the schema
	$(BIN)/neuro-repro schema > docs/spec.schema.json
	$(BIN)/python scripts/spec_reference.py > docs/spec-reference.md

hashes: $(READY)  ## Accept what is now in paper_figures/ and checkpoints/ as published
	$(BIN)/neuro-repro accept-hashes

relock: $(READY)  ## After a change that keeps the bits, refresh dvc.lock without recomputing
	$(BIN)/pytest -q tests/bits -k this_cpu
	$(BIN)/neuro-repro verify --depth runs
	$(BIN)/python scripts/relock.py

lock:  ## Pin the newest packages that pyproject.toml allows, with today's torch
	$(PYTHON) -m venv --clear build/lock
	build/lock/bin/pip install -q $$(grep '^torch==' requirements.lock) -e '.[pipeline,dev]'
	head -1 requirements.lock > build/requirements.lock
	build/lock/bin/pip freeze --exclude-editable | sed 's/+cpu$$//' >> build/requirements.lock
	mv build/requirements.lock requirements.lock

$(READY): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements.lock
	$(BIN)/pip install -q --no-deps -e .
	touch $@
