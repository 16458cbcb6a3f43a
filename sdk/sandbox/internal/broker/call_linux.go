package broker

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A notification is the kernel's struct seccomp_notif.
type notification struct {
	ID        uint64
	Thread    uint32
	_         uint32
	Number    int32
	_         uint32
	_         uint64
	Arguments [6]uint64
}

// A response is the kernel's struct seccomp_notif_resp.
type response struct {
	ID    uint64
	_     int64
	Error int32
	_     uint32
}

// A call is a system call that waits for its answer.
type call struct {
	notification
	listener *os.File
}

// nextCall waits for one. It returns io.EOF when no process is left.
func nextCall(listener *os.File) (*call, error) {
	raw, err := listener.SyscallConn()
	if err != nil {
		return nil, err
	}
	var events int16
	err = raw.Read(func(fd uintptr) bool {
		state := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		for _, err := unix.Poll(state, 0); errors.Is(err, unix.EINTR); {
			_, err = unix.Poll(state, 0)
		}
		events = state[0].Revents
		return events != 0
	})
	if err != nil || events&unix.POLLHUP != 0 {
		return nil, errors.Join(err, io.EOF)
	} else if events&unix.POLLIN == 0 { // The kernel reports an error if a signal came while it looked.
		return nil, unix.EINTR
	}
	c := &call{listener: listener}
	return c, c.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notification))
}

func (c *call) control(request uintptr, argument unsafe.Pointer) error {
	raw, err := c.listener.SyscallConn()
	if err != nil {
		return err
	}
	errno := unix.EINTR
	err = raw.Control(func(fd uintptr) {
		for errno == unix.EINTR {
			_, _, errno = unix.Syscall(unix.SYS_IOCTL, fd, request, uintptr(argument))
		}
	})
	if err == nil && errno != 0 {
		return errno
	}
	return err
}

// answer ends the call with err, or with success for nil.
func (c *call) answer(err error) {
	r := response{ID: c.ID}
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		r.Error = -int32(errno)
	} else if err != nil {
		r.Error = -int32(unix.EACCES)
	}
	_ = c.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r)) // The process may be gone.
}

// copyArguments returns the call's socket, and for connect its address.
func (c *call) copyArguments() (_ socket, address []byte, err error) {
	if c.Number == unix.SYS_CONNECT {
		if address, err = c.copyAddress(); err != nil {
			return socket{}, nil, err
		}
	}
	process, err := openProcess(c.Thread)
	if err != nil {
		return socket{}, nil, err
	}
	defer unix.Close(process)
	// If the call still waits, then the thread's id has not passed to another.
	if err := c.control(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.ID)); err != nil {
		return socket{}, nil, err
	}
	fd, err := unix.PidfdGetfd(process, int(int32(c.Arguments[0])), 0)
	if err != nil {
		return socket{}, nil, err
	}
	s, err := socketOf(fd)
	return s, address, err
}

func (c *call) copyAddress() ([]byte, error) {
	const shortest, longest = 2, 128
	length := int(int32(c.Arguments[2]))
	if length < shortest || length > longest {
		return nil, unix.EINVAL
	}
	address := make([]byte, length)
	local := unix.Iovec{Base: &address[0]}
	local.SetLen(length)
	remote := unix.RemoteIovec{Base: uintptr(c.Arguments[1]), Len: length}
	n, err := unix.ProcessVMReadv(int(c.Thread), []unix.Iovec{local}, []unix.RemoteIovec{remote}, 0)
	if err == nil && n < length {
		err = unix.EFAULT
	}
	return address, err
}

// openProcess returns a descriptor for the process that a thread belongs to.
func openProcess(thread uint32) (int, error) {
	if fd, err := unix.PidfdOpen(int(thread), 0); err == nil {
		return fd, nil
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread))
	if err != nil {
		return 0, err
	}
	_, rest, _ := bytes.Cut(status, []byte("\nTgid:"))
	var pid int
	if _, err := fmt.Fscan(bytes.NewReader(rest), &pid); err != nil {
		return 0, err
	}
	return unix.PidfdOpen(pid, 0)
}
