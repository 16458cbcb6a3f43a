# `make snapshot` runs this. It publishes nothing.
version: 2
project_name: mooring

env: [CGO_ENABLED=0]

before:
  hooks:
    - mkdir -p bin/completions
    - sh -ec 'for shell in bash zsh fish powershell; do go run -trimpath ./cmd/mooring completion $shell > bin/completions/mooring.$shell; done'
    - mv bin/completions/mooring.powershell bin/completions/mooring.ps1

builds:
  - main: ./cmd/mooring
    # Keep these on one line: `make snapshot TARGETS=...` replaces it.
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X {{ .ModulePath }}/internal/version.release=v{{ .Version }}"]

snapshot:
  version_template: '{{ trimprefix (envOrDefault "VERSION" .Tag) "v" }}'

archives:
  - wrap_in_directory: true
    format_overrides:
      - goos: windows
        formats: [zip]
    builds_info: &root { owner: root, group: root }
    files:
      - { src: LICENSE, info: *root }
      - { src: "README*", info: *root }
      - { src: CHANGELOG.md, info: *root }
      - { src: docs/*, dst: docs, info: *root }
      - { src: bin/completions/*, dst: completions, info: *root }

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The Mooring project
    homepage: https://{{ .ModulePath }}
    license: Apache-2.0
    section: utils
    description: |-
      MCP client that imports, calls and serves the tools of MCP servers
      Mooring connects to Model Context Protocol servers over stdio and HTTP,
      and applies one policy of names, filters and approvals to their tools.
    recommends: [ca-certificates]
    scripts: { postinstall: packaging/postinst, preremove: packaging/prerm }
    contents:
      - { src: bin/completions/mooring.bash, dst: /usr/share/bash-completion/completions/mooring }
      - { src: bin/completions/mooring.zsh, dst: /usr/share/zsh/vendor-completions/_mooring }
      - { src: bin/completions/mooring.fish, dst: /usr/share/fish/vendor_completions.d/mooring.fish }
      - { src: packaging/apparmor-profile, dst: /usr/share/mooring/apparmor-profile }
      - { src: LICENSE, dst: /usr/share/doc/mooring/copyright }
      - { src: docs/*, dst: /usr/share/doc/mooring/ }

checksum:
  name_template: checksums.txt
