PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: install models demo test bench lint format

install: .venv/.installed

demo: install
	@$(BIN)/feedback-sweep demo

models: install
	@$(BIN)/python -m feedback_sweep_insight.models

test: .venv/.dev-installed
	-@$(MAKE) --no-print-directory models # Without them, the tests of speech skip; in CI they fail.
	$(BIN)/pytest -n auto

bench: .venv/.dev-installed models
	$(BIN)/python -m bench.recordings $(ARGS)

lint: .venv/.dev-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/cfn-lint template.yaml

format: .venv/.dev-installed
	$(BIN)/ruff check --fix
	$(BIN)/ruff format

.venv/.installed: pyproject.toml layers/core/requirements.txt functions/insight/requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.13")'
	@echo "Installing into .venv"
	@$(PYTHON) -m venv .venv
	@$(PIP) --requirement layers/core/requirements.txt --requirement functions/insight/requirements.txt --editable .
	@touch $@

.venv/.dev-installed: .venv/.installed requirements-dev.txt
	@$(PIP) --requirement requirements-dev.txt
	@touch $@
