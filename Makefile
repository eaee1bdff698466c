PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: setup demo test lint bench

setup: $(INSTALLED)

demo: setup
	@$(BIN)/python examples/demo.py

test: setup
	$(BIN)/pytest $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m benchmarks $(ARGS)

# Installing compiles the sandbox's launcher, so its sources count too.
$(INSTALLED): pyproject.toml constraints.txt hatch_build.py $(shell find judgeline -name '*.[ch]')
	@PYTHON='$(PYTHON)' sh .ci/check-prerequisites
	@echo "Installing Judgeline into .venv; the first time takes about a minute."
	@$(BIN)/python -m pip --version >/dev/null 2>&1 || $(PYTHON) -m venv .venv
	@$(PIP) hatchling editables
	@$(PIP) --no-build-isolation --editable '.[dev]'
	@touch $@
