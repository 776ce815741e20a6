# A server on another machine, through a real sshd on loopback.
CI_PACKAGES += openssh-client openssh-server
CI_TARGETS += test-remote-quick

.PHONY: test-remote test-remote-quick

# Run by root, sshd needs the folder that its service would have made.
test-remote: $(VENV) ## Run the commands over ssh, and drop the connection (needs sshd)
	@[ "$$(id -u)" != 0 ] || mkdir -p /run/sshd
	$(PYTEST) -m remote tests/cli/test_remote.py $(ARGS)

test-remote-quick: ## The same, without the slow tests
	@$(MAKE) test-remote ARGS="-m 'remote and not slow' $(ARGS)"
