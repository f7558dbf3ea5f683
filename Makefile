PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
FOLDERS = analysis backend cli corpus models ordering studio

.PHONY: demo test lint

demo: $(VENV)/.studio
	$(BIN)/ato up

test: $(VENV)/.dev
	.ci/programs
	$(BIN)/python -m tests.browser
	$(BIN)/pytest --numprocesses 2 --dist worksteal

# mypy cannot follow an editable install's mapping, so it reads the folders through links under `ato`.
lint: $(VENV)/.dev
	mkdir -p build/namespace/ato
	for folder in $(FOLDERS); do ln -sfn ../../../$$folder build/namespace/ato/$$folder; done
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYTHONPATH=build/namespace $(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
