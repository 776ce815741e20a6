# The VS Code extension. Its tests drive code-server, which comes from conda-forge and so needs micromamba.
VSCODE := clients/vscode
VSCODE_TOOLS := $(VSCODE)/node_modules/.installed
VSIX := $(VSCODE)/hostler.vsix
CODE_SERVER := .tools/code-server/.installed
BUNDLED := $(VSCODE)/bundled
WHEELHOUSE := .tools/wheelhouse/.filled
SERVER_SOURCES := $(shell find server providers -type f -not -path '*/__pycache__/*')
VSIX_SOURCES := $(wildcard $(BUNDLED)/hostler_in_use.*)
VSIX_SOURCES += $(shell find $(addprefix $(VSCODE)/,src common webview media) clients/typescript/src)

BROWSER_RERUNS ?= 0

CI_PACKAGES += chromium fonts-dejavu-core openssh-client openssh-server
CI_SETUP += $(VSIX) $(CODE_SERVER)
CI_TARGETS += lint-vscode test-vscode-quick

.PHONY: vsix lint-vscode test-vscode test-vscode-quick bench-vscode screenshot-vscode

vsix: $(VSIX) ## Build the VS Code extension, as clients/vscode/hostler.vsix

lint-vscode: $(VSCODE_TOOLS) ## Check the extension's types and style
	cd $(VSCODE) && npm run --silent lint

test-vscode: MARKS := vscode
test-vscode: $(WHEELHOUSE) ## Drive the extension in code-server (needs Chromium, sshd, micromamba)
test-vscode-quick: MARKS := vscode and not slow
test-vscode-quick: ## The same, without the slow tests

# Run by root, sshd needs the folder that its service would have made. The first test's time includes the editor's start.
test-vscode test-vscode-quick: $(VENV) $(CLIS) $(VSIX) $(CODE_SERVER)
	@[ "$$(id -u)" != 0 ] || mkdir -p /run/sshd
	$(PYTEST) -m "$(MARKS)" --timeout 600 --reruns $(BROWSER_RERUNS) --rerun-show-tracebacks -rfER tests/vscode $(ARGS)

bench-vscode: $(VENV) $(VSIX) $(CODE_SERVER) ## Time opening a long session, and typing during a flood
	$(PYTEST) -qs tests/vscode/benchmark.py $(ARGS)

screenshot-vscode: $(VENV) $(CLIS) $(VSIX) $(CODE_SERVER) ## Take docs/images/vscode.png again
	$(PYTEST) -q tests/vscode/screenshot.py

$(VSIX): $(VSCODE_TOOLS) $(VSIX_SOURCES) $(BUNDLED)/constraints.txt $(addprefix $(VSCODE)/,package.json build.mjs README.md)
	cd $(VSCODE) && npm run --silent package

# The server that the extension installs: its wheel, and the versions of its dependencies that are tested.
$(BUNDLED)/constraints.txt: constraints.txt pyproject.toml $(SERVER_SOURCES) | $(VENV)
	rm -f $(BUNDLED)/*.whl
	$(BIN)/python -m hatchling build --target wheel --directory $(BUNDLED)
	cp constraints.txt $@

# The editor of the tests has no network, so its pip installs from this folder.
$(WHEELHOUSE): constraints.txt pyproject.toml | $(BUNDLED)/constraints.txt
	$(BIN)/pip wheel --quiet --disable-pip-version-check -c constraints.txt --wheel-dir $(@D) $(BUNDLED)/*.whl
	@touch $@

$(VSCODE_TOOLS): $(VSCODE)/package-lock.json
	cd $(VSCODE) && npm ci --ignore-scripts
	@touch $@

$(CODE_SERVER):
	micromamba create --yes --quiet --prefix $(CURDIR)/$(@D) --override-channels --channel conda-forge code-server=4.114
	@touch $@
