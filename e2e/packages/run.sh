#!/usr/bin/env bash
# Locks packages from registries on loopback, through the real npm and uv. E2E_UV names the folder of uv and uvx.
# As root, the tests run Mooring as nobody, so Node.js and Python must be the system's.
set -euo pipefail
cd "$(dirname "$0")/../.."
. e2e/oauth/debian.sh
system_has() { PATH=/usr/local/bin:/usr/bin:/bin command -v "$1" >/dev/null; }
if [ "$(id -u)" = 0 ]; then
	system_has python3 || debian_install python3
	system_has npx || debian_install npm
fi
if ! [ e2e/packages/node_modules/.package-lock.json -nt e2e/packages/package-lock.json ]; then
	(cd e2e/packages && npm ci --ignore-scripts --no-audit --no-fund)
fi

go test -tags e2e -count=1 ./e2e/packages "$@"
