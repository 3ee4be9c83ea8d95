PYTHON ?= python3
# cpu, or cuda for PyPI's build of torch, which on Linux brings 2.7 GB of NVIDIA's libraries.
TORCH ?= cpu
TORCH_CPU_INDEX ?= https://download.pytorch.org/whl/cpu
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint .venv/pins.txt
CORE := .venv/.core
READY := .venv/.installed
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test test-slow smoke bench docs hashes relock lock

demo: $(CORE)  ## Run a small real experiment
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
	$(INSTALL) -e '.[peers]'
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

# The lock's hashes are for the image. Here pip takes each platform's own files, at the lock's versions.
$(CORE): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	grep -o '^[a-z][^ ]*' requirements.lock > .venv/pins.txt
	sh scripts/install_torch.sh $(BIN) $(TORCH) $(TORCH_CPU_INDEX)
	$(INSTALL) --editable .
	touch $@

$(READY): $(CORE)
	$(INSTALL) --editable '.[pipeline,dev]'
	$(INSTALL) --no-deps neurogym==2.3.1
	touch $@
