#!/usr/bin/env bash
# Boots Debian's kernel under QEMU, with this machine's files read-only and no network, and runs there
# the tests that `make sandbox-tests` has built. On Debian 12 that kernel is Linux 6.1.
set -euo pipefail
cd "$(dirname "$0")/../.."
. e2e/oauth/debian.sh
command -v qemu-system-x86_64 >/dev/null || debian_install qemu-system-x86
for program in busybox:busybox-static cpio:cpio curl:curl ip:iproute2 modprobe:kmod; do
	command -v "${program%:*}" >/dev/null || debian_install "${program#*:}"
done

kernel=$PWD/.tools/kernel
if ! [ -d "$kernel" ]; then
	rm -rf "$kernel.partial" && mkdir -p "$kernel.partial"
	apt-get update -qq
	package=$(apt-cache depends linux-image-amd64 | sed -n 's/ *Depends: //p')
	(cd "$kernel.partial" && apt-get download -qq "$package" 2>/dev/null && dpkg-deb --extract ./*.deb . && rm ./*.deb)
	depmod --basedir "$kernel.partial" "$(ls "$kernel.partial/lib/modules")"
	mv "$kernel.partial" "$kernel"
fi
release=$(ls "$kernel/lib/modules")

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/initial/{host,modules}
cp "$(command -v busybox)" "$work/initial/busybox"
modprobe --dirname "$kernel" --set-version "$release" --show-depends --all virtio_pci 9pnet_virtio 9p |
	awk '$1 == "insmod" && !seen[$2]++ { printf "%s %s/initial/modules/%02d.ko\n", $2, work, NR }' work="$work" |
	xargs -n 2 cp
cat >"$work/initial/init" <<'INIT'
#!/busybox sh
for module in /modules/*; do /busybox insmod "$module"; done
options=trans=virtio,version=9p2000.L,ro,cache=loose,msize=1048576
/busybox mount -t 9p -o $options host /host
/busybox mount -t 9p -o $options repository /host/srv
# A process that is only in a chroot could make no user namespace.
exec /busybox switch_root /host /srv/e2e/sandbox/guest.sh
INIT
chmod +x "$work/initial/init"
(cd "$work/initial" && find . | cpio --quiet --create --format=newc) >"$work/initrd"

shared=security_model=none,readonly=on,multidevs=remap
timeout 30m qemu-system-x86_64 -accel tcg -cpu max -smp 2 -m 3G -nic none -display none -serial stdio -no-reboot \
	-kernel "$kernel/boot/vmlinuz-$release" -initrd "$work/initrd" \
	-append "console=ttyS0 quiet panic=-1 mitigations=off" \
	-virtfs "local,path=/,mount_tag=host,$shared" -virtfs "local,path=$PWD,mount_tag=repository,$shared" \
	</dev/null | tee "$work/console"
grep -q '^All passed on Linux' "$work/console"
