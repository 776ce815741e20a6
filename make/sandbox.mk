# Isolation, under the real bubblewrap.
CI_PACKAGES += bubblewrap dbus-daemon gnome-keyring
CI_TARGETS += test-sandbox-quick

.PHONY: test-sandbox test-sandbox-quick

test-sandbox: $(VENV) $(CLIS) ## Run each real CLI, and a shell, in the sandbox (needs bubblewrap and gnome-keyring)
	@command -v bwrap >/dev/null || { echo "bubblewrap is missing: apt install bubblewrap" >&2; exit 1; }
	$(PYTEST) $(PARALLEL) -m sandbox tests/isolation $(ARGS)

test-sandbox-quick: ## The same, without the slow tests
	@$(MAKE) test-sandbox ARGS="-m 'sandbox and not slow' $(ARGS)"
