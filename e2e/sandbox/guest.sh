#!/bin/bash
# The first process of the machine that qemu.sh boots.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/shm
mount -t tmpfs tmpfs /dev/shm
mount -t tmpfs tmpfs /run
cd /srv || exit

# Under emulation, npm, uv and a browser would take too long, so the tests of real servers are left out.
e2e/sandbox/inside.sh ../../bin/tests/sdk -test.v -test.short &&
	e2e/sandbox/inside.sh ../../bin/tests/host -test.v -test.run 'Grant|Sandbox|Confined|PrivateHome|PersonsChild|RefusedHost|ProjectRuns' &&
	e2e/sandbox/inside.sh ../../bin/tests/e2e -test.v -test.timeout 25m -test.skip 'TestServer|Playwright|Uvx' &&
	echo "All passed on Linux $(uname -r)"
echo o >/proc/sysrq-trigger
sleep 60
