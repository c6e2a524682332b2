PYTHON ?= python3
PORT ?= 8000
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test lint setup openapi lock

demo: setup
	$(BIN)/python examples/demo.py $(PORT)

# Two test processes share the cores, where the thread pools of BLAS and OpenMP would only spin.
test: setup
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadgroup

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(VENV)/installed $(VENV)/compiled

$(VENV)/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -c requirements.lock -e '.[dev]'
	touch $@

$(VENV)/compiled: $(VENV)/installed $(wildcard swarmsift/models/*/*.py)
	@echo "Compiling the kernels; this takes a minute or two, once."
	$(BIN)/python -m swarmsift.service.preload
	touch $@

openapi: $(VENV)/installed
	$(BIN)/python -m swarmsift.service.app > openapi.json

lock:
	uv pip compile -q pyproject.toml --extra parquet --universal --python-version 3.11 --no-header --no-annotate -o requirements.lock
