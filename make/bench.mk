.PHONY: bench

bench: $(VENV) $(CLIS) ## Measure speed and memory, each beside its peer (ARGS name the benchmarks to run)
	@scripts/loopback-only $(BIN)/python -m tests.bench $(ARGS)
