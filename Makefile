PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest

.PHONY: demo test test-data test-install test-browser test-bluesky lint benchmark

demo: .venv/has-plain
	$(BIN)/midmod demo

test: .venv/has-test
	$(PYTEST) -n auto --maxprocesses 4 --dist loadfile

# The slow tests on ../shared/data. They skip when it is absent.
test-data: .venv/has-test
	$(PYTEST) -m congress

test-install: .venv/has-test
	$(PYTEST) -m install

# Needs chromium on PATH.
test-browser: .venv/has-check
	$(PYTEST) -m browser

test-bluesky: .venv/has-test
	bash tests/bluesky/run.sh $(CURDIR)/$(BIN)/python

lint: .venv/has-check
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/has-benchmark
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.$(if $(filter plain,$*),,[$*])'
	touch $@
