package broker

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/mooring/mooring/internal/fspath"
)

// Rules say what a process may connect to. Landlock does not see a call that the broker makes.
type Rules struct {
	TCP    []uint16
	AnyTCP bool
	// Sockets may be connected to, and so may any socket in OwnFolders.
	Sockets, OwnFolders []string
	// Gate is nil unless the process has a network of its own.
	Gate Gate
}

// A Gate is the only way out of a process's own network.
type Gate interface {
	// IsInside is true of a destination on the sandbox's own loopback, which the gate never sees.
	IsInside(netip.AddrPort) bool
	// Admits is false of a destination that is certain to be refused.
	Admits(netip.AddrPort) bool
	// Refuse notes a try that has failed.
	Refuse(netip.AddrPort)
}

func (r Rules) allowsPort(port uint16) bool { return r.AnyTCP || slices.Contains(r.TCP, port) }

func (r Rules) listen(s socket, backlog int) error {
	if s.isTCP() && !r.allowsPort(s.port()) {
		return unix.EACCES
	}
	return unix.Listen(s.fd, backlog)
}

func (r Rules) connect(s socket, address []byte, thread uint32) error {
	switch {
	case binary.NativeEndian.Uint16(address) == unix.AF_UNSPEC: // It ends a connection.
		return s.connect(address)
	case s.family == unix.AF_UNIX:
		return r.connectUnix(s, address, thread)
	case s.isTCP():
		return r.connectTCP(s, address)
	}
	return s.connect(address)
}

func (r Rules) connectTCP(s socket, address []byte) error {
	to := destinationOf(address)
	switch {
	case !to.IsValid():
		return unix.EINVAL
	case !r.allowsPort(to.Port()):
		return unix.EACCES
	case r.Gate == nil:
		return s.connect(address)
	case r.Gate.IsInside(to):
		err := s.connect(address)
		if s.wasRefused(err) { // It was meant for the machine's own loopback, and not for the sandbox's.
			r.Gate.Refuse(to)
		}
		return err
	case !r.Gate.Admits(to):
		r.Gate.Refuse(to)
		return unix.EACCES
	}
	return s.connect(address)
}

// destinationOf reads a struct sockaddr_in or sockaddr_in6. It returns the zero value for anything else.
func destinationOf(address []byte) netip.AddrPort {
	var ip netip.Addr
	switch family := binary.NativeEndian.Uint16(address); {
	case family == unix.AF_INET && len(address) >= 8:
		ip, _ = netip.AddrFromSlice(address[4:8])
	case family == unix.AF_INET6 && len(address) >= 24:
		ip, _ = netip.AddrFromSlice(address[8:24])
	default:
		return netip.AddrPort{}
	}
	return netip.AddrPortFrom(ip.Unmap(), binary.BigEndian.Uint16(address[2:]))
}

func (r Rules) connectUnix(s socket, address []byte, thread uint32) error {
	family, name := address[:2:2], address[2:]
	if len(name) == 0 || name[0] == 0 { // An abstract socket belongs to a network.
		if r.Gate == nil {
			return unix.EACCES
		}
		return s.connect(address)
	}
	name, _, _ = bytes.Cut(name, []byte{0})
	file, err := openAs(thread, string(name))
	if err != nil {
		return err
	}
	defer unix.Close(file)
	// From here on the file is named by its descriptor, which no link can lead elsewhere.
	opened := fmt.Sprintf("/proc/self/fd/%d", file)
	path, err := os.Readlink(opened)
	if err != nil || !slices.Contains(r.Sockets, path) && !fspath.WithinAny(path, r.OwnFolders) {
		return unix.EACCES
	}
	return s.connect(append(family, opened...))
}

// openAs finds a file as a thread would, among its own mounts and from its own folder.
func openAs(thread uint32, path string) (int, error) {
	own := fmt.Sprintf("/proc/%d/", thread)
	if path[0] != '/' {
		folder, err := os.Readlink(own + "cwd")
		if err != nil {
			return 0, err
		}
		path = folder + "/" + path
	}
	root, err := unix.Open(own+"root", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(root)
	return unix.Openat2(root, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT})
}
