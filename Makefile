PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: install demo test lint format

install: .venv/.installed

demo: install
	@$(BIN)/feedback-sweep demo

test: .venv/.dev-installed
	$(BIN)/pytest -n auto

lint: .venv/.dev-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/cfn-lint template.yaml

format: .venv/.dev-installed
	$(BIN)/ruff check --fix
	$(BIN)/ruff format

.venv/.installed: pyproject.toml layers/core/requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.13")'
	@echo "Installing into .venv"
	@$(PYTHON) -m venv .venv
	@$(PIP) --requirement layers/core/requirements.txt --editable .
	@touch $@

.venv/.dev-installed: .venv/.installed requirements-dev.txt
	@$(PIP) --requirement requirements-dev.txt
	@touch $@
