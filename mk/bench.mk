.PHONY: bench

bench/node_modules: bench/package-lock.json
	cd bench && npm ci --no-audit --no-fund --ignore-scripts
	touch $@

bench: bench/node_modules $(RELEASED_DIR) ## Measure Mooring against its peers; BENCH='-only stdio' narrows it
	$(BUILD) -o bin/ ./cmd/mooring ./bench ./bench/allow ./bench/echo-server ./bench/proxy
	cd bench/mcpgo && $(BUILD) -o ../../bin/mcpgo .
	bin/bench -release $(RELEASED_DIR)/bin/mooring $(BENCH)
