PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
SOURCES = __init__.py analysis backend cli corpus models ordering projects runtime studio

.PHONY: demo test lint

demo: $(VENV)/.studio
	$(BIN)/ato up

# Much of a test is waiting for a server, so three at a time keep two cores busy, and more threads would only spin.
# The tests start hundreds of commands, each of which would compile the source again where Python is told to keep no bytecode.
# eatmydata, where it is installed, spares SQLite's waits for the disk.
test: $(VENV)/.dev
	.ci/programs
	$(BIN)/python -m compileall -q $(SOURCES)
	$(BIN)/python -m tests.browser
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $$(command -v eatmydata) $(BIN)/pytest --numprocesses 3 --dist worksteal

# mypy cannot follow an editable install's mapping, so it reads the folders through links under `ato`.
lint: $(VENV)/.dev
	mkdir -p build/namespace/ato
	for source in $(SOURCES); do ln -sfn ../../../$$source build/namespace/ato/$$source; done
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYTHONPATH=build/namespace $(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
