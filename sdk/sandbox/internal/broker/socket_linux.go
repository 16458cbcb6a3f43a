package broker

import (
	"errors"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A socket is the broker's own descriptor for one of the process's sockets.
type socket struct {
	fd, family, kind int
	// stopping is closed when a call that blocks should give up.
	stopping <-chan struct{}
}

// socketOf takes over fd.
func socketOf(fd int) (socket, error) {
	family, familyErr := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_DOMAIN)
	kind, kindErr := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE)
	s := socket{fd: fd, family: family, kind: kind}
	if err := errors.Join(familyErr, kindErr); err != nil {
		s.close()
		return socket{}, err
	}
	return s, nil
}

func (s socket) close() { _ = unix.Close(s.fd) }

func (s socket) isTCP() bool {
	return (s.family == unix.AF_INET || s.family == unix.AF_INET6) && s.kind == unix.SOCK_STREAM
}

// connect blocks if the socket is one that does.
func (s socket) connect(address []byte) error {
	// The kernel has no other way to end a connect that blocks. Its own descriptor keeps the number from being reused.
	own, err := unix.FcntlInt(uintptr(s.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	outcome := make(chan unix.Errno, 1)
	go func() {
		defer unix.Close(own)
		_, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(own),
			uintptr(unsafe.Pointer(&address[0])), uintptr(len(address)))
		outcome <- errno
	}()
	select {
	case errno := <-outcome:
		if errno == 0 {
			return nil
		}
		return errno
	case <-s.stopping:
		_ = unix.Shutdown(s.fd, unix.SHUT_RDWR)
		return unix.ECONNABORTED
	}
}

// wasRefused reports whether a connection over loopback, for which connect returned err, found no listener.
// It leaves the socket's error for the process to read.
func (s socket) wasRefused(err error) bool {
	if !errors.Is(err, unix.EINPROGRESS) {
		return errors.Is(err, unix.ECONNREFUSED)
	}
	const patience = 10 * time.Millisecond // Loopback nearly always answers within the call itself.
	state := []unix.PollFd{{Fd: int32(s.fd), Events: unix.POLLOUT}}
	_, _ = unix.Poll(state, int(patience.Milliseconds()))
	return state[0].Revents&unix.POLLERR != 0
}

// port returns the one that the socket is bound to, or zero.
func (s socket) port() uint16 {
	switch own, _ := unix.Getsockname(s.fd); own := own.(type) {
	case *unix.SockaddrInet4:
		return uint16(own.Port)
	case *unix.SockaddrInet6:
		return uint16(own.Port)
	}
	return 0
}
