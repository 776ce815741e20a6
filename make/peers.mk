# Other people's ACP agents and clients. They need Node 22, which comes from conda-forge and so needs micromamba.
# They take 1.3 GB and about eight minutes, so .ci/run leaves them out.
PEERS := tests/peers/node_modules/.installed
PEERS_NODE := .tools/node/.installed

.PHONY: test-peers

test-peers: $(VENV) $(CLIS) $(PEERS) ## Run other people's ACP agents and clients with hostler (needs micromamba)
	$(PYTEST) -n auto --maxprocesses 3 --dist loadscope -m "peers and not slow" tests/peers $(ARGS)

$(PEERS): tests/peers/package-lock.json $(PEERS_NODE)
	cd tests/peers && PATH="$(CURDIR)/$(dir $(PEERS_NODE))bin:$$PATH" npm ci --ignore-scripts
	@touch $@

$(PEERS_NODE):
	micromamba create --yes --quiet --prefix $(CURDIR)/$(@D) --override-channels --channel conda-forge nodejs=22
	@touch $@
