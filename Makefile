PYTHON ?= python3
BIN := .venv/bin
PLUGIN := obsidian-plugin

.PHONY: demo test test-python lint

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv==0.13.15

.venv/ready: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python \
		--editable '.[analysis,mcp]' --group dev
	touch $@

demo: .venv/ready
	$(BIN)/vaultkit demo

test: test-python

test-python: .venv/ready
	$(BIN)/pytest -q -n auto

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
