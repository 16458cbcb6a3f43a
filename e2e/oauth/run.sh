#!/usr/bin/env bash
# Installs what the OAuth end-to-end tests need, checks their scripts, and runs them
# against bin/mooring. CHROMIUM names the browser, if it is not "chromium" on PATH.
set -euo pipefail
cd "$(dirname "$0")/../.."
. e2e/node.sh
. e2e/oauth/debian.sh
npm_install e2e/oauth
command -v "${CHROMIUM:-chromium}" >/dev/null || debian_install chromium
command -v shellcheck >/dev/null || debian_install shellcheck

shellcheck -x e2e/*.sh e2e/approval/*.sh e2e/apps/*.sh e2e/conformance/*.sh e2e/oauth/*.sh e2e/replicas/*.sh e2e/scopes/*.sh e2e/secrets/*.sh e2e/windows/*.sh
(cd e2e/oauth && node_modules/.bin/eslint . && node_modules/.bin/tsc)
page=cmd/mooring/internal/account/assets/page.js
e2e/oauth/node_modules/.bin/eslint --config e2e/oauth/eslint.config.mjs "$page"
e2e/oauth/node_modules/.bin/tsc --allowJs --checkJs --noEmit --strict --target es2023 "$page"
go test -tags e2e -count=1 ./e2e/oauth "$@"
