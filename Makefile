PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
MARKS ?= not slow
# Tests wait for Ray and for time-outs, so one more than the cores keeps them busy.
WORKERS ?= $(shell echo $$(($$(nproc) + 1)))
BENCHMARKS ?= speed quality ordering guards accuracy curve builds rules steps devices launcher operators workers spaces library scan report morning scale kills fuzz

.PHONY: install run test test-all lint bench calibrate

install: $(VENV)/.installed

run: install
	$(BIN)/tuner tune --apply

test: install
	$(BIN)/python -m compileall -q tuner
	$(BIN)/pytest --numprocesses=$(WORKERS) --maxprocesses=4 --dist=worksteal --durations=15 -m "$(MARKS)"

test-all:
	$(MAKE) test MARKS=

lint: $(VENV)/.linters
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# It goes on after a failure, so that one missing tool does not cost the other figures.
bench: $(VENV)/.peers
	@failed=; for name in $(BENCHMARKS); do \
	    printf '\n## python -m benchmarks.%s\n\n' $$name; \
	    $(BIN)/python -m benchmarks.$$name || failed="$$failed $$name"; \
	done; \
	[ -z "$$failed" ] || { echo "These failed:$$failed" >&2; exit 1; }

# The calibrations that ship. Those of NPUs need only published timings; the CPU's times this host.
calibrate: install
	$(BIN)/python -m benchmarks.accuracy --out calibrations

# pip would compile on one core, and the libraries' own tests too.
$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile --editable ".[test]"
	-$(BIN)/python -W ignore -m compileall -qq -j0 -x '/site-packages/.*/(tests|rllib)/' $(VENV)/lib tuner
	touch $@

$(VENV)/.linters: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable ".[lint]"
	touch $@

$(VENV)/.peers: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable ".[bench]"
	-$(BIN)/pip install --quiet --editable ".[fuzz]"
	touch $@
