# The GitHub Actions workflows. actionlint comes from conda-forge, so this needs micromamba.
ACTIONLINT := .tools/actionlint/.installed

CI_SETUP += $(ACTIONLINT)
CI_TARGETS += lint-workflows

.PHONY: lint-workflows

lint-workflows: $(ACTIONLINT) ## Check the GitHub Actions workflows (needs micromamba)
	$(dir $(ACTIONLINT))bin/actionlint .github/workflows/*.yml

$(ACTIONLINT):
	micromamba create --yes --quiet --prefix $(CURDIR)/$(@D) --override-channels --channel conda-forge actionlint=1.7
	@touch $@
