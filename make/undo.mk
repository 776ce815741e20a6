# Undo: with the real git-lfs, and its random test at full size under `make stress`.
CI_PACKAGES += git-lfs
CI_TARGETS += test-lfs
FUZZERS += tests/undo/test_properties.py

.PHONY: test-lfs

test-lfs: $(VENV) ## Revert files that git-lfs manages (needs git-lfs)
	@command -v git-lfs >/dev/null || { echo "git-lfs is missing: apt install git-lfs" >&2; exit 1; }
	$(PYTEST) -m lfs tests/undo/test_lfs.py tests/worktrees/test_repositories.py $(ARGS)
