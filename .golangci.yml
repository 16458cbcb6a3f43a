version: "2"
run:
  build-tags: [e2e]
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    depguard:
      rules:
        plugins-use-only-the-public-sdk:
          files: ["**/plugins/**", "!$test"]
          deny:
            - pkg: github.com/mooring/mooring/gateway
            - pkg: github.com/mooring/mooring/host
            - pkg: github.com/mooring/mooring/internal
            - pkg: google.golang.org/grpc
        the-gateway-links-no-plugin:
          files: ["**/gateway/**", "!$test"]
          deny:
            - pkg: github.com/mooring/mooring/plugins
        access-knows-only-the-config:
          list-mode: strict
          files: ["**/gateway/internal/access/**", "!$test"]
          allow:
            - $gostd
            - github.com/mooring/mooring/host/config
            - github.com/mooring/mooring/internal/claims
        commands-do-not-import-each-other:
          files: ["**/cmd/mooring/internal/cli/*/*.go"]
          deny:
            - pkg: github.com/mooring/mooring/cmd/mooring/internal/cli/past
            - pkg: github.com/mooring/mooring/cmd/mooring/internal/cli/plugin
            - pkg: github.com/mooring/mooring/cmd/mooring/internal/cli/serve
            - pkg: github.com/mooring/mooring/cmd/mooring/internal/cli/setup
            - pkg: github.com/mooring/mooring/cmd/mooring/internal/cli/use
        the-host-links-no-plugin-and-no-exporter:
          files: ["**/host/**", "!$test"]
          deny:
            - pkg: github.com/mooring/mooring/gateway
            - pkg: github.com/mooring/mooring/plugins
            - pkg: go.opentelemetry.io/otel/sdk
            - pkg: go.opentelemetry.io/otel/exporters
        the-parts-of-the-host-lie-below-it:
          files: ["**/host/internal/**", "!$test"]
          deny:
            - pkg: github.com/mooring/mooring/host$
            - pkg: github.com/mooring/mooring/host/admin
        the-fleet-knows-no-request:
          files: ["**/host/internal/fleet/*.go", "!$test"]
          deny:
            - pkg: github.com/mooring/mooring/host/internal/content
            - pkg: github.com/mooring/mooring/host/internal/guard
            - pkg: github.com/mooring/mooring/host/internal/login
            - pkg: github.com/mooring/mooring/host/internal/request
        a-request-knows-no-stage:
          files: ["**/host/internal/request/*.go"]
          deny:
            - pkg: github.com/mooring/mooring/host/internal/content
            - pkg: github.com/mooring/mooring/host/internal/guard
            - pkg: github.com/mooring/mooring/host/internal/login
        content-stands-beside-the-other-two:
          files: ["**/host/internal/content/*.go"]
          deny:
            - pkg: github.com/mooring/mooring/host/internal/guard
            - pkg: github.com/mooring/mooring/host/internal/login
        guard-stands-beside-the-other-two:
          files: ["**/host/internal/guard/*.go"]
          deny:
            - pkg: github.com/mooring/mooring/host/internal/content
            - pkg: github.com/mooring/mooring/host/internal/login
        login-stands-beside-the-other-two:
          files: ["**/host/internal/login/*.go"]
          deny:
            - pkg: github.com/mooring/mooring/host/internal/content
            - pkg: github.com/mooring/mooring/host/internal/guard
        internal-lies-below-the-host:
          files: ["${base-path}/internal/**"]
          deny:
            - pkg: github.com/mooring/mooring/gateway
            - pkg: github.com/mooring/mooring/host
            - pkg: github.com/mooring/mooring/plugins
        the-sdk-stands-alone:
          files: ["**/sdk/**", "!$test"]
          deny:
            - pkg: github.com/mooring/mooring/gateway
            - pkg: github.com/mooring/mooring/host
            - pkg: github.com/mooring/mooring/plugins
            - pkg: go.opentelemetry.io
        examples-use-only-public-packages:
          files: ["**/examples/**", "!$test"]
          deny:
            - pkg: github.com/mooring/mooring/internal
  exclusions:
    presets: [std-error-handling]
    rules:
      # Servers still use these, and go-sdk has no other types for them.
      - linters: [staticcheck]
        text: "SA1019: .*the (sampling|roots|logging) feature is deprecated"
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/mooring/mooring]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
