PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench clean

demo: .venv/installed
	$(BIN)/letterproof check cootie examples/cootie/right/cooties.c
	$(BIN)/letterproof check cootie examples/cootie/missing-space/cooties.c; test $$? -eq 1
	$(BIN)/letterproof grade cootie examples/cootie --out build/demo

test: .venv/installed
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs Tcl expect, such as Debian's package expect.
bench: .venv/installed build/check50/bin/check50
	$(BIN)/python benchmarks/run.py $(ONLY)

build/check50/bin/check50:
	$(PYTHON) -m venv build/check50
	build/check50/bin/pip install --quiet check50

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

clean:
	rm -rf .venv build dist
