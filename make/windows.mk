# Windows Python and claude.exe under Wine. Needs x86-64 Debian or Ubuntu, mmdebstrap, bubblewrap and micromamba.
# They take 3 GB, so .ci/run leaves them out. On real Windows, run `pytest tests/windows` instead.
WINDOWS := .tools/windows
WINE := tests/windows/wine
CLAUDE_VERSION = $(shell node -p 'require("./tests/clis/package.json").dependencies["@anthropic-ai/claude-code"]')

.PHONY: test-windows

test-windows: $(WINDOWS)/.installed $(WINDOWS)/clis/.installed ## Run the Windows tests under Wine (needs mmdebstrap)
	$(WINE) python -m pytest $(or $(ARGS),tests/windows)

# Debian 12's Wine 8 is too old for pydantic and Claude Code. Wine runs as unpacked, so no package script is run.
$(WINDOWS)/debian/.installed:
	@command -v mmdebstrap >/dev/null || { echo "mmdebstrap is missing: apt install mmdebstrap" >&2; exit 1; }
	rm -rf $(@D) && mkdir -p $(WINDOWS)
	mmdebstrap --quiet --variant=extract --include=base-files,dash,wine,wine64 trixie $(@D)
	@touch $@

$(WINDOWS)/python/.installed:
	micromamba create --yes --quiet --prefix $(CURDIR)/$(@D) --platform win-64 --override-channels \
		--channel conda-forge python=3.11
	@touch $@

# uv, unlike pip, reads a dependency's markers as another platform would.
$(WINDOWS)/python/.packages: pyproject.toml constraints.txt $(WINDOWS)/python/.installed | $(VENV)
	$(BIN)/pip install --quiet --upgrade --target $(WINDOWS)/uv uv
	$(WINDOWS)/uv/bin/uv pip install --quiet --python $(BIN)/python --python-platform windows --python-version 3.11 \
		--link-mode copy --target $(@D)/Lib/site-packages -c constraints.txt -r pyproject.toml --extra testing \
		cloudpickle editables hatchling hypothesis pip pytest-timeout
	@touch $@

$(WINDOWS)/clis/.installed: tests/clis/package.json
	npm install --prefix $(@D) --no-audit --no-fund --force --os win32 --cpu x64 \
		@anthropic-ai/claude-code-win32-x64@$(CLAUDE_VERSION)
	@touch $@
