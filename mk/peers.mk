.PHONY: e2e-python e2e-mcpgo e2e-windows e2e-agents

PYTHON_PACKAGES := python=3.11 aiohttp=3 mcp=1.28.1 fastmcp=3.1.0 pydantic=2.14.1 starlette=1.6.0 uvicorn=0.54.0 ruff=0.16.9 mypy=2.3.0
PYTHON_DIR      := $(CURDIR)/.tools/python

$(PYTHON_DIR)/installed: mk/peers.mk
	@command -v micromamba >/dev/null || { echo "This needs micromamba, to install Python and its packages." >&2; exit 1; }
	rm -rf $(PYTHON_DIR)
	micromamba create --yes --quiet --prefix $(PYTHON_DIR) --override-channels --channel conda-forge $(PYTHON_PACKAGES)
	touch $@

e2e-python: build $(PYTHON_DIR)/installed ## Use the Python SDK's server, OAuth provider and client, and FastMCP
	cd e2e/python && PATH="$(PYTHON_DIR)/bin:$$PATH" && ruff check && ruff format --check && mypy
	E2E_PYTHON=$(PYTHON_DIR)/bin/python go test -tags e2e -count=1 ./e2e/python

e2e-mcpgo: ## Use a server on mark3labs/mcp-go
	go test -tags e2e -count=1 ./e2e/mcpgo

e2e-windows: ## Run the Windows build under Wine
	e2e/windows/run.sh

e2e-agents: build ## Put Mooring into the real Claude Code, Codex, Gemini CLI and opencode
	e2e/agents/run.sh
