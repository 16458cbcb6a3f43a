#!/usr/bin/env bash
# Runs a command as nobody, in a network and among mounts of its own. It needs root.
# Usage, from the repository's root: e2e/sandbox/inside.sh COMMAND..., which runs in e2e/sandbox.
set -euo pipefail
if [ -z "${E2E_OWN_NETWORK:-}" ]; then
	E2E_OWN_NETWORK=1 exec unshare --net --mount "$0" "$@"
fi

# The network has no way out, and each address that the tests use is its own.
ip link set lo up
for address in 203.0.113.10/32 203.0.113.20/32 10.9.9.9/32 2001:db8::10/128 2001:db8::20/128; do
	ip address add "$address" dev lo
done
echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start

# The repository may lie in a folder that is closed to other users.
mount -t tmpfs -o mode=755 tmpfs /mnt
for folder in bin e2e .tools; do
	mkdir -p "/mnt/repository/$folder"
	mount --rbind "$folder" "/mnt/repository/$folder"
done
cd /mnt/repository
mount -t tmpfs -o mode=1777 tmpfs /home
mount -t tmpfs -o mode=1777 tmpfs /tmp
echo "nameserver 127.0.0.1" >/mnt/resolv.conf
mount --bind /mnt/resolv.conf /etc/resolv.conf

tools=/mnt/repository/.tools
cd e2e/sandbox
exec setpriv --reuid=65534 --regid=65534 --clear-groups env -i E2E_OWN_NETWORK=1 CI=true HOME=/home \
	PATH="$tools/node20/bin:$tools/python/bin:$tools/uv/bin:/usr/local/bin:/usr/bin:/bin" "$@"
