PYTHON ?= python3
BIN := .venv/bin
SOURCES := $(shell find sweeps engine analysis conf -type f -not -name '*.pyc')

.PHONY: figure test lint install

figure: .venv/installed
	$(BIN)/banditsweep run

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses=2

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: $(BIN)/uv pyproject.toml $(SOURCES)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[dev]'
	touch $@
