PYTHON ?= python3
BIN := .venv/bin
PLUGIN := obsidian-plugin

.PHONY: demo test test-python test-plugin test-clients test-old-git soak bench lint

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv==0.13.15

.venv/ready: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python \
		--editable '.[analysis,mcp]' --group dev
	touch $@

$(PLUGIN)/node_modules/.package-lock.json: $(PLUGIN)/package-lock.json
	cd $(PLUGIN) && npm ci --silent

demo: .venv/ready
	$(BIN)/vaultkit demo

test: test-python test-plugin

test-python: .venv/ready
	$(BIN)/pytest -q -n auto

test-plugin: .venv/ready $(PLUGIN)/node_modules/.package-lock.json
	cd $(PLUGIN) && npm run --silent check && npm test --silent

test-clients: .venv/ready
	npm install --silent --prefix .clients --no-save \
		@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3
	$(BIN)/pytest -q -m clients tests/agents

# The oldest git that vaultkit supports.
test-old-git: .venv/ready
	test -d .old-git || micromamba create --yes --quiet --prefix $(CURDIR)/.old-git -c conda-forge git=2.34
	PATH=$(CURDIR)/.old-git/bin:$$PATH $(BIN)/pytest -q -n auto tests/gitsync

soak: .venv/ready
	VAULTKIT_SOAK=1 $(BIN)/pytest -q -n auto --dist worksteal -rP tests/soak \
		tests/mirror/test_any_order.py tests/mirror/test_index_merge.py tests/test_secrets.py

# HUB is a checkout of obsidian-community/obsidian-hub. A missed target fails at the end.
bench: .venv/ready
	test -d "$(HUB)" || { echo "Run: make bench HUB=PATH"; exit 2; }
	$(BIN)/uv pip install --quiet --python $(BIN)/python --group bench
	missed=0; \
	for name in update check search; do $(BIN)/python -m benchmarks.$$name "$(HUB)" || missed=1; done; \
	for name in sync brief limits; do $(BIN)/python -m benchmarks.$$name || missed=1; done; \
	exit $$missed

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
