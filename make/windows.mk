# Windows Python, git and claude.exe under Wine. Needs x86-64 Debian or Ubuntu, micromamba, and the packages mmdebstrap,
# bubblewrap, gcc-mingw-w64-x86-64-win32 and libz-mingw-w64-dev.
# They take 3 GB, so .ci/run leaves them out. On real Windows, give WINDOWS_TESTS to pytest.
WINDOWS := .tools/windows
WINDOWS_TESTS := tests/windows tests/platform tests/store/test_wakeups.py
WINE := tests/windows/wine
FROM_CONDA = micromamba create --yes --quiet --prefix $(CURDIR)/$(@D) --platform win-64 --override-channels --channel conda-forge
CLAUDE_VERSION = $(shell node -p 'require("./tests/clis/package.json").dependencies["@anthropic-ai/claude-code"]')

.PHONY: test-windows

test-windows: $(WINDOWS)/.installed $(WINDOWS)/clis/.installed $(WINDOWS)/git/.installed ## Run the Windows tests under Wine (needs mmdebstrap and MinGW)
	$(WINE) python -m pytest -p no:cacheprovider $(or $(ARGS),$(WINDOWS_TESTS))

$(WINDOWS)/.installed: $(addprefix $(WINDOWS)/,prefix/.installed python/.packages programs/.installed) tests/windows/sitecustomize.py
	cp tests/windows/sitecustomize.py $(WINDOWS)/python/Lib/site-packages/
	$(WINE) python -m pip install --quiet --no-deps --no-build-isolation --no-index --editable .
	@touch $@

# Debian 12's Wine 8 is too old for pydantic and Claude Code. Wine runs as unpacked, so no package script is run.
$(WINDOWS)/debian/.installed:
	@command -v mmdebstrap >/dev/null || { echo "mmdebstrap is missing: apt install mmdebstrap" >&2; exit 1; }
	rm -rf $(@D) && mkdir -p $(WINDOWS)
	mmdebstrap --quiet --variant=extract --include=base-files,dash,libc-bin,wine,wine64 trixie $(@D)
	@touch $@

# Each run gets a copy of this C: drive. zlib is what Wine's package script would have added.
$(WINDOWS)/prefix/.installed: $(WINDOWS)/debian/.installed
	rm -rf $(@D) && mkdir -p $(@D)/drive_c/windows/system32
	cp $(WINDOWS)/debian/usr/x86_64-w64-mingw32/lib/zlib1.dll $(@D)/drive_c/windows/system32/
	$(WINE) wineboot --init
	rm -f $(@D)/wineserver
	@touch $@

# The `lib` that micromamba makes on Linux would hide `Lib`.
$(WINDOWS)/python/.installed:
	rm -rf $(@D) && $(FROM_CONDA) python=3.11 && rm -rf $(@D)/lib
	@touch $@

$(WINDOWS)/programs/.installed:
	rm -rf $(@D) && $(FROM_CONDA) nodejs=22 powershell=7
	@touch $@

$(WINDOWS)/git/.installed: tests/windows/build-git
	@command -v x86_64-w64-mingw32-gcc >/dev/null || { echo "MinGW is missing: apt install gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev" >&2; exit 1; }
	rm -rf $(@D) && $< $(@D)
	@touch $@

# uv, unlike pip, reads a dependency's markers as another platform would.
$(WINDOWS)/python/.packages: pyproject.toml constraints.txt $(WINDOWS)/python/.installed | $(VENV)
	$(BIN)/pip install --quiet --upgrade --target $(WINDOWS)/uv uv
	$(WINDOWS)/uv/bin/uv pip install --quiet --python $(BIN)/python --python-platform windows --python-version 3.11 \
		--link-mode copy --target $(@D)/Lib/site-packages -c constraints.txt -r pyproject.toml --extra testing \
		cloudpickle editables hatchling hypothesis pip pytest-timeout
	@touch $@

# npm's own cmd-shim writes the claude.cmd that an install on Windows has.
$(WINDOWS)/clis/.installed: tests/clis/package.json $(WINDOWS)/programs/.installed
	npm install --prefix $(@D) --no-audit --no-fund --force @anthropic-ai/claude-code-win32-x64@$(CLAUDE_VERSION)
	cd $(@D)/node_modules && node -e 'require("../../programs/node_modules/npm/node_modules/cmd-shim")(...process.argv.slice(1))' \
		@anthropic-ai/claude-code-win32-x64/claude.exe .bin/claude
	@touch $@
