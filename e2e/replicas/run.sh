#!/usr/bin/env bash
# Installs what the tests of replicas and of a team need, and runs them against
# bin/mooring. The tests start their own servers, on loopback.
set -euo pipefail
cd "$(dirname "$0")/../.."
. e2e/node.sh
. e2e/oauth/debian.sh
npm_install e2e/oauth
PATH=$PATH:/usr/sbin
e2e/replicas/install-postgres.sh
command -v "${CHROMIUM:-chromium}" >/dev/null || debian_install chromium
for program in haproxy pgbouncer openssl; do
	command -v "$program" >/dev/null || debian_install "$program"
done
# Some tests mostly wait for a party that hangs.
go test -tags e2e -count=1 -parallel 3 -timeout 20m ./e2e/replicas "$@"
