# The schema, and the clients that are generated from it.
TS_TOOLS := clients/typescript/node_modules/.installed

CI_PACKAGES += librust-serde-dev librust-serde-derive-dev librust-serde-json-dev
CI_SETUP += $(TS_TOOLS)
CI_TARGETS += test-clients

.PHONY: generate schema-baseline test-clients

generate: $(VENV) ## Write schema/, and from it the clients' types and docs/reference.md
	$(BIN)/python -c 'import hostler.schema, pathlib; hostler.schema.write(pathlib.Path("schema"))'
	$(BIN)/python -m clients.generate

schema-baseline: generate ## Make today's schema the one that later versions must stay compatible with
	cp schema/*.json tests/schema/baseline/

test-clients: $(VENV) $(TS_TOOLS) ## Lint and package the TypeScript and Rust clients, and run them on the server
	$(PYTEST) -m clients tests/clients $(ARGS)

$(TS_TOOLS): clients/typescript/package-lock.json
	cd clients/typescript && npm ci
	@touch $@
