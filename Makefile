PYTHON ?= python3
BIN := .venv/bin
SWEEP ?= fp32

.PHONY: install install-triton run test lint bench

install: .venv/installed

# uv installs several times faster than pip. Without bytecode, every Ray actor would start slowly.
.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[dev]' \
		|| $(BIN)/python -m pip install --editable '.[dev]'
	$(BIN)/python -m compileall -q engine experiments orchestrator
	touch $@

# Without it, the tests of Triton are skipped. pip can take a build of torch for the CPU from where
# it is set up to look, and such a build is a twentieth of the size.
install-triton: install
	$(BIN)/python -m pip install --quiet torch==2.13.0
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[triton]'

run: install
	$(BIN)/python -m orchestrator +sweep=$(SWEEP) $(ARGS)

test: install
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: install
	$(BIN)/python -m tools.speed $(ARGS)
