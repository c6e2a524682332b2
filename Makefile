PYTHON ?= python3
PORT ?= 8000
ENGINE ?= docker
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test lint setup openapi lock image-check

demo: setup
	$(BIN)/python examples/demo.py $(PORT)

# Two test processes share the cores, where the thread pools of BLAS and OpenMP would only spin.
test: setup $(BIN)/openapi-python-client
	$(BIN)/python -m compileall -q swarmsift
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

# The tests generate a client with it. It needs an older httpx than ours, so it has an environment of its own.
$(BIN)/openapi-python-client: | $(VENV)/installed
	$(PYTHON) -m venv $(VENV)/generator
	$(VENV)/generator/bin/pip install -q openapi-python-client
	ln -sf ../generator/bin/openapi-python-client $@

openapi: $(VENV)/installed
	$(BIN)/python -m swarmsift.service.app > openapi.json

lock:
	uv pip compile -q pyproject.toml --extra parquet --universal --python-version 3.11 --no-header --no-annotate -o requirements.lock

# ENGINE is docker, podman or buildah.
image-check:
	$(PYTHON) tests/delivery/image_check.py $(ENGINE)
