# Every target installs what it needs into the checkout. `make help` lists them.
PYTHON ?= python3
PROVIDER ?= mock

BIN := .venv/bin
VENV := .venv/.dev-installed
CLIS := tests/clis/node_modules/.installed
PYTEST := scripts/loopback-only $(BIN)/pytest
PARALLEL := -n auto --maxprocesses 4 --dist loadscope
OLDEST_CLIS := @openai/codex@0.155.0 @anthropic-ai/claude-code@2.1.282

# Suites that need more than Python, Node and git. Each has a pytest marker and a target of its own.
EXTRA_SUITES := clients or editors or lfs or packaging or peers or remote or sandbox or vscode

# What .ci/run does beside `lint` and `test`. Files in make/ add to these.
CI_PACKAGES := libfuse3-3
CI_SETUP :=
CI_TARGETS := test-packaging

.DEFAULT_GOAL := help
.PHONY: help run check test test-latest test-oldest test-packaging lint format generate-docs venv clis constraints

help:
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-20s%s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: .venv/.installed ## Chat with the mock, or with PROVIDER=claude, codex, gemini or opencode
	@scripts/with-cli $(PROVIDER) $(BIN)/hostler run --provider $(PROVIDER) $(ARGS)

check: lint ## Run the linters and the quick tests: those that need no agent CLI, without the fault tests
	HOSTLER_TEST_CLIS=none $(PYTEST) $(PARALLEL) -q -m "not (slow or $(EXTRA_SUITES))" --ignore tests/stress $(ARGS)

test: $(VENV) $(CLIS) ## Run the tests, with the real CLIs against scripted models (ARGS go to pytest)
	$(PYTEST) $(PARALLEL) -m "not (slow or $(EXTRA_SUITES))" $(ARGS)

test-latest: $(VENV) ## Run the contract suite on the newest release of each CLI
	npm install --prefix .tools/latest --no-audit --no-fund \
		$$(node -p 'Object.keys(require("./tests/clis/package.json").dependencies).join("@latest ")')@latest
	npm ls --prefix .tools/latest
	HOSTLER_TEST_CLIS=.tools/latest $(PYTEST) $(PARALLEL) tests/contract $(ARGS)

test-oldest: $(VENV) ## Run the contract suite on the oldest Codex and Claude Code that the docs claim
	npm install --prefix .tools/oldest --no-audit --no-fund --save-exact $(OLDEST_CLIS)
	HOSTLER_TEST_CLIS=.tools/oldest $(PYTEST) $(PARALLEL) tests/contract/test_claude.py tests/contract/test_codex.py $(ARGS)

test-packaging: $(VENV) ## Install the wheel and the git URL outside the checkout, and run them
	$(BIN)/pytest -m packaging tests/packaging $(ARGS)

lint: $(VENV) ## Check style, types for each system, and the layer rules
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/lint-imports --no-cache

format: $(VENV) ## Fix what ruff can
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

generate-docs: $(VENV) ## Write the tables and examples of the provider docs again
	$(BIN)/python scripts/generate_docs.py

constraints: $(VENV) ## Pin the dependencies of pyproject.toml in constraints.txt (ARGS=--upgrade for the newest)
	$(BIN)/pip install --quiet --upgrade --target .tools/uv uv
	.tools/uv/bin/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra dev pyproject.toml -o constraints.txt $(ARGS)

venv: $(VENV)
clis: $(CLIS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

# pip does not compile an editable package, and with PYTHONDONTWRITEBYTECODE set each start would do it again.
define install
$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '$1'
$(BIN)/python -m compileall -q server providers
endef

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(call install,.)
	@touch $@

$(VENV): pyproject.toml constraints.txt | $(BIN)/python
	$(call install,.[dev])
	@touch $@ .venv/.installed

$(CLIS): tests/clis/package-lock.json
	cd tests/clis && npm ci
	@touch $@

include $(wildcard make/*.mk)

print-%:
	@echo $($*)
