# Real editors on the configs in docs/editors.md. They come from conda-forge, so this needs micromamba.
EDITORS := .tools/editors/.installed

CI_SETUP += $(EDITORS)
CI_TARGETS += test-editors

.PHONY: test-editors

test-editors: $(VENV) $(EDITORS) ## Run Neovim and Helix on the documented configs (needs micromamba)
	$(PYTEST) -m editors tests/faces $(ARGS)

$(EDITORS):
	micromamba create --yes --quiet --prefix $(CURDIR)/$(@D) --override-channels --channel conda-forge nvim=0.12 helix=25.07
	@touch $@
