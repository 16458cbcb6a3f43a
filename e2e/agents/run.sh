#!/usr/bin/env bash
# Installs the agents, checks the browser's script, and runs the tests. They get a network
# of their own with only loopback in it, so an agent can reach nothing but what they start.
# They also get their own processes, so no daemon of an agent outlives them.
# CHROMIUM names the browser, if it is not "chromium" on PATH.
set -euo pipefail
cd "$(dirname "$0")/../.."
. e2e/node.sh
. e2e/oauth/debian.sh
npm_install e2e/agents
npm_install e2e/scopes # For server-filesystem and Playwright.
command -v "${CHROMIUM:-chromium}" >/dev/null || debian_install chromium
command -v tmux >/dev/null || debian_install tmux
command -v ip >/dev/null || debian_install iproute2

go test -tags e2e -c -o bin/agents.test ./e2e/agents
cd e2e/agents
node_modules/.bin/eslint .
node_modules/.bin/tsc
# shellcheck disable=SC2016
E2E_OWN_NETWORK=1 unshare --user --map-root-user --net --pid --mount-proc --kill-child \
	sh -c 'ip link set lo up && exec ../../bin/agents.test "$@"' sh -test.timeout 10m "$@"
