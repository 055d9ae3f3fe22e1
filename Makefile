PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install run test lint bench calibrate

install: $(VENV)/.installed

run: install
	$(BIN)/tuner tune --apply

test: install
	$(BIN)/python -m compileall -q tuner
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

lint: $(VENV)/.linters
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: install
	$(BIN)/pip install --quiet --editable ".[bench]"
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.quality
	$(BIN)/python -m benchmarks.scan
	$(BIN)/python -m benchmarks.builds
	$(BIN)/python -m benchmarks.throughput
	$(BIN)/python -m benchmarks.grid
	$(BIN)/python -m benchmarks.devices
	$(BIN)/python -m benchmarks.steps
	$(BIN)/python -m benchmarks.report

# The calibrations that ship. Those of NPUs need only published timings; the CPU's times this host.
calibrate: install
	$(BIN)/tuner calibrate "$${TUNER_SHARED:?set it to the folder of reference data}/timings"
	for seed in 1 2 3 4 5 6 7; do \
	    $(BIN)/tuner tune calibrations/sharder.toml --sampler grid --pairs 12 --seed $$seed || exit; \
	done
	$(BIN)/tuner calibrate results/sharder "$$TUNER_SHARED/replay/embedding_shard_cpu.csv" \
	    --soc host-2 --field env_core_number=2

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[test]"
	touch $@

$(VENV)/.linters: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable ".[lint]"
	touch $@
