package shim

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	loopbackIndex = 1
	dnsPort       = 53
)

// buildNetwork makes every address of the namespace a local one. It returns a listener
// for each port, and then the sockets for DNS.
func buildNetwork(ports []uint16) (sockets []int, err error) {
	link := unix.IfInfomsg{Index: loopbackIndex, Flags: unix.IFF_UP, Change: unix.IFF_UP}
	if err := errors.Join(askKernel(unix.RTM_NEWLINK, 0, link), routeAllToLoopback(unix.AF_INET)); err != nil {
		return nil, err
	}
	families := []int{unix.AF_INET}
	if routeAllToLoopback(unix.AF_INET6) == nil { // A kernel may have no IPv6.
		families = append(families, unix.AF_INET6)
	}
	for _, port := range ports {
		fd, err := listen(families[len(families)-1], int(port))
		if err != nil {
			return nil, fmt.Errorf("port %d: %w", port, err)
		}
		sockets = append(sockets, fd)
	}
	for _, family := range families {
		fd, err := listenForDNS(family)
		if err != nil {
			return nil, fmt.Errorf("DNS: %w", err)
		}
		sockets = append(sockets, fd)
	}
	// The caller applies the machine's own names and search domains, when it connects.
	own, _ := os.Hostname()
	return sockets, errors.Join(
		replaceFile("/etc/hosts", "127.0.0.1 localhost "+own+"\n::1 localhost\n"),
		replaceFile("/etc/resolv.conf", "nameserver 127.0.0.1\nsearch .\n"))
}

// A route is a request to add one, with the attribute that names its interface.
type route struct {
	unix.RtMsg
	Attribute unix.RtAttr
	Interface uint32
}

func routeAllToLoopback(family uint8) error {
	return askKernel(unix.RTM_NEWROUTE, unix.NLM_F_CREATE, route{
		RtMsg: unix.RtMsg{
			Family: family, Table: unix.RT_TABLE_LOCAL, Protocol: unix.RTPROT_BOOT,
			Scope: unix.RT_SCOPE_HOST, Type: unix.RTN_LOCAL,
		},
		Attribute: unix.RtAttr{Len: unix.SizeofRtAttr + 4, Type: unix.RTA_OIF},
		Interface: loopbackIndex,
	})
}

// askKernel sends one request over netlink, and returns its outcome.
func askKernel[Body unix.IfInfomsg | route](kind, flags uint16, body Body) error {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	socket := descriptor(fd)
	request := struct {
		Header unix.NlMsghdr
		Body   Body
	}{unix.NlMsghdr{Type: kind, Flags: flags | unix.NLM_F_REQUEST | unix.NLM_F_ACK}, body}
	request.Header.Len = uint32(binary.Size(request))
	if err := binary.Write(socket, binary.NativeEndian, request); err != nil {
		return err
	}
	var answer struct {
		Header  unix.NlMsghdr
		Outcome unix.NlMsgerr
	}
	if err := binary.Read(socket, binary.NativeEndian, &answer); err != nil || answer.Outcome.Error == 0 {
		return err
	}
	return syscall.Errno(-answer.Outcome.Error)
}

// A descriptor is read and written a message at a time.
type descriptor int

func (d descriptor) Read(b []byte) (int, error)  { return unix.Read(int(d), b) }
func (d descriptor) Write(b []byte) (int, error) { return unix.Write(int(d), b) }

// An option is one that is switched on.
type option struct{ level, name int }

// listen returns a listener that takes IPv4 too, if its family is IPv6.
func listen(family, port int) (int, error) {
	fd, err := bindAll(family, unix.SOCK_STREAM, port, option{unix.SOL_IP, unix.IP_FREEBIND})
	if err != nil {
		return 0, err
	}
	return fd, unix.Listen(fd, unix.SOMAXCONN)
}

// listenForDNS returns a socket that tells which address was asked, and can answer from that address.
func listenForDNS(family int) (int, error) {
	if family == unix.AF_INET {
		return bindAll(family, unix.SOCK_DGRAM, dnsPort, option{unix.SOL_IP, unix.IP_PKTINFO})
	}
	return bindAll(family, unix.SOCK_DGRAM, dnsPort, option{unix.SOL_IPV6, unix.IPV6_V6ONLY},
		option{unix.SOL_IPV6, unix.IPV6_RECVPKTINFO}, option{unix.SOL_IP, unix.IP_FREEBIND})
}

func bindAll(family, kind, port int, options ...option) (int, error) {
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	for _, o := range options {
		if err := unix.SetsockoptInt(fd, o.level, o.name, 1); err != nil {
			return 0, err
		}
	}
	if family == unix.AF_INET {
		return fd, unix.Bind(fd, &unix.SockaddrInet4{Port: port})
	}
	return fd, unix.Bind(fd, &unix.SockaddrInet6{Port: port})
}
