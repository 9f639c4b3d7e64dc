UV := .uv/bin/uv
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

$(UV):
	python3 -m venv .uv
	.uv/bin/pip install --quiet uv

# uv finds the Python that .python-version names, or fetches it. Ray has no build for a newer one.
.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear --seed .venv

.venv/installed: .venv/pyvenv.cfg pyproject.toml $(SOURCES) | $(UV)
	$(UV) pip install --quiet --python $(BIN)/python --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(UV) pip install --quiet --python $(BIN)/python --editable '.[dev]'
	touch $@
