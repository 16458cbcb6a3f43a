.PHONY: bench

bench/node_modules: bench/package-lock.json
	cd bench && npm ci --no-audit --no-fund --ignore-scripts
	touch $@

$(RELEASED_DIR)/bin/embedder: bench/embedder/main.go bench/turns/turns.go | $(RELEASED_DIR)
	cp -R bench/embedder bench/turns $(RELEASED_DIR)/bench/
	cd $(RELEASED_DIR) && $(BUILD) -buildvcs=false -o $@ ./bench/embedder

bench: bench/node_modules $(RELEASED_DIR)/bin/embedder ## Measure Mooring against its peers; BENCH='-only stdio' narrows it
	$(BUILD) -o bin/ ./cmd/mooring ./bench ./bench/allow ./bench/echo-server ./bench/proxy
	cd bench/mcpgo && $(BUILD) -o ../../bin/mcpgo .
	bin/bench -release $(RELEASED_DIR)/bin/mooring $(BENCH)
