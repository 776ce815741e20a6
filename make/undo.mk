# Undo in a repository that uses git-lfs.
CI_PACKAGES += git-lfs
CI_TARGETS += test-lfs

.PHONY: test-lfs

test-lfs: $(VENV) ## Revert files that git-lfs manages (needs git-lfs)
	@command -v git-lfs >/dev/null || { echo "git-lfs is missing: apt install git-lfs" >&2; exit 1; }
	$(PYTEST) -m lfs tests/undo/test_lfs.py $(ARGS)
