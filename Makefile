PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: demo test lint setup openapi lock

demo: setup
	$(BIN)/python examples/demo.py $(PORT)

test: setup
	$(BIN)/pytest -q -n 2 --dist loadgroup

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/installed .venv/compiled

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c requirements.lock -e '.[dev]'
	touch $@

# Numba notices a change to a kernel's own file only, not to the functions that it calls.
.venv/compiled: .venv/installed $(wildcard swarmsift/models/*/*.py)
	@echo "Compiling the kernels; this takes about half a minute, once."
	find swarmsift -name '*.nb[ci]' -delete
	$(BIN)/python -m swarmsift.service.preload
	touch $@

openapi: .venv/installed
	$(BIN)/python -m swarmsift.service.app > openapi.json

lock:
	uv pip compile -q pyproject.toml --extra parquet --universal --python-version 3.11 --no-header --no-annotate -o requirements.lock
