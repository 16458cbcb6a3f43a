#!/usr/bin/env bash
# Checks the approval page's scripts, and uses the page in headless Chromium, against bin/mooring.
# CHROMIUM names the browser, if it is not "chromium" on PATH.
# Arguments name the files to run, in place of all the tests.
set -euo pipefail
cd "$(dirname "$0")/../.."
. e2e/node.sh
. e2e/oauth/debian.sh
npm_install e2e/approval
CHROMIUM=$(command -v "${CHROMIUM:-chromium}") || { debian_install chromium && CHROMIUM=$(command -v chromium); }
export CHROMIUM

tools=e2e/approval/node_modules/.bin
$tools/eslint --config e2e/approval/eslint.config.mjs e2e/approval plugins/approval-web/assets
$tools/tsc --project e2e/approval
[ $# -gt 0 ] || set -- e2e/approval/*.test.mjs
node --test --test-concurrency 2 --test-timeout 300000 --test-reporter spec "$@"
