PYTHON ?= python3
BIN = .venv/bin
DATA ?= ../shared/data

.PHONY: demo test fuzz lint bench

demo: .venv/with-demo
	$(BIN)/neurocomputer demo

test: .venv/with-test
	$(BIN)/pytest --numprocesses 2 --dist worksteal --ignore tests/test_fuzzing.py

fuzz: .venv/with-test
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest --numprocesses 2 tests/test_fuzzing.py

lint: .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/with-bench
	$(BIN)/python -m benchmarks "$(DATA)"

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-demo: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
