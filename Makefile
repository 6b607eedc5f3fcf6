# Needs only Python 3.11+, make and pip. Everything else is installed into .venv and .tools.

PYTHON ?= python3
UV := $(shell uv --version >/dev/null 2>&1 && echo uv || echo .tools/bin/uv)
BIN := .venv/bin
# Much of the suite waits rather than computes, so even two cores keep three busy.
WORKERS ?= 3
# Empty unless uv has to be fetched.
FETCHED_UV := $(filter .tools/%,$(UV))

# The tests start hundreds of Python processes, each of which would otherwise compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test tools lint bench chaos constraints

run: .venv/.run
	exec $(BIN)/agenthall up --demo $(ARGS)

test: .venv/.dev
	$(MAKE) --no-print-directory --jobs=2 lint tools
	$(BIN)/pytest --numprocesses=$(WORKERS) $(ARGS)

# Fetched beforehand, so that a slow download counts against no test's time limit.
tools: .venv/.dev
	tests/install-tools.sh
	$(BIN)/python -c 'from hall_platform.embedded.programs import program; program("postgres")'

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	@# It needs no database, but warns at length when there is none.
	$(BIN)/python -W ignore -c 'import logging, hall_console.cli as cli; logging.disable(logging.WARNING); cli.main()' \
		makemigrations --check --dry-run

bench: .venv/.dev
	$(BIN)/python -m benchmarks $(ARGS)

chaos: .venv/.dev
	$(BIN)/python -m tests.chaos $(ARGS)

constraints: $(FETCHED_UV)
	$(UV) pip compile --quiet --upgrade --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml --output-file constraints.txt

.venv/.run: pyproject.toml constraints.txt | $(BIN)/python $(FETCHED_UV)
	@echo "Installing into .venv. The first time, this can take a few minutes."
	@# pytest is for the test that `agenthall new` writes.
	$(UV) pip install --quiet --python $(BIN)/python --compile-bytecode -c constraints.txt -e '.[langgraph,models]' pytest
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python $(FETCHED_UV)
	$(UV) pip install --quiet --python $(BIN)/python --compile-bytecode -c constraints.txt -e . \
		-r pyproject.toml --all-extras --group dev
	@touch $@

$(BIN)/python: | $(FETCHED_UV)
	$(UV) venv --quiet --python '>=3.11' .venv

.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --target .tools uv
