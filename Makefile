PREFIX  ?= $(HOME)/.local
TOOLS   := $(CURDIR)/.tools/bin
# Every module in the tree. Those outside the main one have their own dependencies.
MODULES := $(patsubst %/go.mod,%,$(wildcard ./go.mod examples/*/go.mod e2e/mcpgo/server/go.mod bench/mcpgo/go.mod))
# A static binary starts sooner, and each bundled plugin is another start.
BUILD   := CGO_ENABLED=0 go build -trimpath

# The latest release, whose manual is the promise, and the first, whose files and plugins must keep working too.
RELEASED     := 7b48b4f
FIRST        := 7af5cad
RELEASED_DIR := $(CURDIR)/.tools/release-$(RELEASED)
FIRST_DIR    := $(CURDIR)/.tools/release-$(FIRST)
RELEASES     := COMPAT_RELEASE=$(RELEASED_DIR) COMPAT_FIRST=$(FIRST_DIR)

.PHONY: help build demo install test race lint clean

help: ## List these targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 16

build: ## Build bin/mooring, and the bundled plugins as binaries of their own
	$(BUILD) -o bin/ ./cmd/mooring ./plugins/*/cmd/*

demo: ## Import and call a tool of the quickstart server
	$(BUILD) -o bin/ ./cmd/mooring
	bin/mooring -c examples/quickstart/mooring.hcl call demo_greet name=Ada

install: ## Install mooring and its completions under PREFIX
	$(BUILD) -o bin/ ./cmd/mooring
	cd bin && for shell in bash zsh fish; do ./mooring completion $$shell > mooring.$$shell || exit; done
	mkdir -p $(addprefix "$(DESTDIR)$(PREFIX)"/,bin share/bash-completion/completions share/zsh/site-functions share/fish/vendor_completions.d)
	install -m 755 bin/mooring "$(DESTDIR)$(PREFIX)/bin/mooring"
	install -m 644 bin/mooring.bash "$(DESTDIR)$(PREFIX)/share/bash-completion/completions/mooring"
	install -m 644 bin/mooring.zsh "$(DESTDIR)$(PREFIX)/share/zsh/site-functions/_mooring"
	install -m 644 bin/mooring.fish "$(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/mooring.fish"

test: ## Run the tests that need only Go
	go test ./...

race: ## Run them under the race detector
	GORACE=atexit_sleep_ms=0 go test -race -timeout 30m ./...

lint: $(TOOLS)/golangci-lint ## Lint every module, and vet it for Linux, macOS and Windows
	for module in $(MODULES); do (cd $$module && $(TOOLS)/golangci-lint run ./... && go mod tidy -diff && go vet -tags e2e ./...) || exit; done
	for system in darwin windows; do GOOS=$$system go vet ./... || exit; done

$(TOOLS)/golangci-lint:
	GOBIN=$(TOOLS) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

clean: ## Remove what was built
	rm -rf bin dist

include mk/*.mk
