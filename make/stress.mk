# The tests marked `slow`, then the fault tests and the fuzzers at full size. `make test` runs those small.
SEED ?= $(shell date +%s)
FUZZERS := $(filter-out tests/stress/%,$(shell grep -rl --include='test_*.py' '^from hypothesis' tests))

.PHONY: stress test-slow

# They spend their time waiting, so more of them run at once than there are processors.
test-slow: $(VENV) $(CLIS) ## Run the tests that take minutes, such as those of slow models
	$(PYTEST) -n 6 --timeout=1800 -m "slow and not ($(EXTRA_SUITES))" $(ARGS)

stress: test-slow ## The slow tests, then kill, starve, flood, fuzz and soak at full size (SEED=N repeats a run)
	seed=$(SEED); HOSTLER_STRESS_SEED=$$seed $(PYTEST) --hypothesis-seed=$$seed --timeout=3600 --durations=15 \
		-m 'not slow' tests/stress tests/store $(FUZZERS) $(ARGS)
