.PHONY: e2e-sandbox e2e-old-kernel sandbox-tests

# Node 20 ignores proxy variables, which a sandbox must not depend on.
NODE20_DIR := $(CURDIR)/.tools/node20

$(NODE20_DIR)/installed:
	@command -v micromamba >/dev/null || { echo "This needs micromamba, to install Node.js 20." >&2; exit 1; }
	rm -rf $(NODE20_DIR)
	micromamba create --yes --quiet --prefix $(NODE20_DIR) --override-channels --channel conda-forge nodejs=20
	touch $@

sandbox-tests: $(NODE20_DIR)/installed $(PYTHON_DIR)/installed $(UV_DIR)/installed
	$(BUILD) -o bin/ ./cmd/mooring
	cd examples/command-auth && $(BUILD) -o ../../bin/examples/command .
	cd examples/card-policy && $(BUILD) -o ../../bin/examples/cards .
	go test -c -tags e2e -o bin/tests/e2e ./e2e/sandbox
	go test -c -o bin/tests/sdk ./sdk/sandbox
	go test -c -o bin/tests/host ./host

e2e-sandbox: sandbox-tests e2e/reference/node_modules ## Confine real clients, servers and plugins, as an ordinary user; needs root
	cd e2e/sandbox && PATH="$(PYTHON_DIR)/bin:$$PATH" && ruff check && ruff format --check && mypy
	e2e/sandbox/run.sh

e2e-old-kernel: sandbox-tests ## Run the tests of confinement on Debian's Linux 6.1, under QEMU; needs root
	e2e/sandbox/qemu.sh
