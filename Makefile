PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# From 0.122, promptfoo needs Node.js 22.
PROMPTFOO := 0.121.20
LIBSQL := 0.5.29

.PHONY: demo test lint bench-install promptfoo-install llama-install

demo: $(VENV)/.base
	$(BIN)/synapse-decisions classify --claim "The library is open on Sundays." \
		--source "The library closes at six on weekdays, and stays shut on Sundays."
	@echo 'To run it yourself: . $(BIN)/activate && synapse-decisions --help'

test: $(VENV)/.dev
	$(BIN)/pytest -q

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench-install: $(VENV)/.bench

promptfoo-install: $(VENV)/.promptfoo-$(PROMPTFOO)

# Of the optional packages, promptfoo needs only this platform's build of its database.
$(VENV)/.promptfoo-$(PROMPTFOO): | $(BIN)/python
	npm install --prefix $(VENV)/promptfoo --omit=optional --ignore-scripts --no-package-lock \
		--no-audit --no-fund --no-update-notifier --loglevel=error promptfoo@$(PROMPTFOO) libsql@$(LIBSQL) \
		@libsql/$$(node -p 'process.platform + "-" + process.arch + (process.platform == "linux" ? "-gnu" : "")')@$(LIBSQL)
	@touch $@

llama-install: $(VENV)/llama/bin/llama-server

$(VENV)/llama/bin/llama-server: | $(BIN)/python
	micromamba create -qy -p $(abspath $(VENV))/llama -c conda-forge 'llama.cpp=*=cpu*'

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	@echo 'Installing into $(VENV), once.'
	$(BIN)/pip install -q -e .
	@touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e '.[$*]'
	@touch $@
