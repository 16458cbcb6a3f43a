.PHONY: e2e-packages

UV_DIR := $(CURDIR)/.tools/uv

$(UV_DIR)/installed: mk/packages.mk
	@command -v micromamba >/dev/null || { echo "This needs micromamba, to install uv." >&2; exit 1; }
	rm -rf $(UV_DIR)
	micromamba create --yes --quiet --prefix $(UV_DIR) --override-channels --channel conda-forge uv=0.12.21
	touch $@

e2e-packages: $(UV_DIR)/installed ## Lock, install and update packages through the real npm and uv
	$(BUILD) -o bin/ ./cmd/mooring
	E2E_UV=$(UV_DIR)/bin e2e/packages/run.sh
