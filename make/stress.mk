# The fault tests and the fuzzers at full size. `make test` runs the same tests small.
SEED ?= $(shell date +%s)
FUZZERS := $(filter-out tests/stress/%,$(shell grep -rl --include='test_*.py' '^from hypothesis' tests))

.PHONY: stress

stress: $(VENV) ## Kill, starve, flood, fuzz and soak the server at full size (SEED=N makes the same choices again)
	seed=$(SEED); HOSTLER_STRESS_SEED=$$seed $(PYTEST) --hypothesis-seed=$$seed --timeout=3600 --durations=15 \
		tests/stress tests/store $(FUZZERS) $(ARGS)
