.PHONY: conformance e2e-oauth e2e-approval e2e-apps e2e-scopes e2e-replicas

conformance: build ## Run the official MCP conformance suites, for the client and through serve
	e2e/conformance/run.sh

e2e-oauth: build ## Log in at oidc-provider through headless Chromium, and race refreshes
	e2e/oauth/run.sh

e2e-approval: build ## Check the approval page's scripts, and use the page in headless Chromium
	e2e/approval/run.sh

e2e-apps: build ## Show a published MCP app in headless Chromium, through serve
	e2e/apps/run.sh

e2e-scopes: build $(TOOLS)/gopls ## Give gopls, Playwright and server-filesystem to several projects and people
	e2e/scopes/run.sh

$(TOOLS)/gopls:
	GOBIN=$(TOOLS) go install golang.org/x/tools/gopls@v0.20.0

e2e-replicas: build $(RELEASED_DIR) $(FIRST_DIR) ## Sign a team in through Chromium, at replicas that share PostgreSQL behind HAProxy
	$(RELEASES) e2e/replicas/run.sh
