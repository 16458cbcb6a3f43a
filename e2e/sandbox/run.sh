#!/usr/bin/env bash
# Runs the tests that `make sandbox-tests` has built. Its arguments go to those of this folder.
set -euo pipefail
cd "$(dirname "$0")/../.."
. e2e/node.sh
. e2e/oauth/debian.sh
npm_install e2e/scopes
command -v chromium >/dev/null || debian_install chromium
command -v curl >/dev/null || debian_install curl
command -v ip >/dev/null || debian_install iproute2

e2e/sandbox/inside.sh ../../bin/tests/sdk
e2e/sandbox/inside.sh ../../bin/tests/e2e -test.timeout 15m "$@"
