//go:build unix

package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
	"time"
)

// givePipes waits for the host to connect, and sends it two descriptors with one byte.
func givePipes(ctx context.Context, listener *net.UnixListener, fromServer, toServer *os.File) error {
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	host, err := listener.AcceptUnix()
	if err != nil {
		return err
	}
	defer host.Close()
	return withDescriptor(fromServer, func(from int) error {
		return withDescriptor(toServer, func(to int) error {
			_, _, err := host.WriteMsgUnix([]byte{0}, syscall.UnixRights(from, to), nil)
			return err
		})
	})
}

// withDescriptor is used in place of [os.File.Fd], which may make the file block.
func withDescriptor(file *os.File, use func(fd int) error) (err error) {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) { err = use(int(fd)) }); closed != nil {
		return closed
	}
	return err
}

// takePipes is the host's side of givePipes.
func takePipes(ctx context.Context, socket string) (fromServer, toServer *os.File, _ error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	const descriptorBytes = 4
	rights := make([]byte, syscall.CmsgSpace(2*descriptorBytes))
	_, size, _, _, err := conn.(*net.UnixConn).ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return nil, nil, err
	}
	var descriptors []int
	if messages, _ := syscall.ParseSocketControlMessage(rights[:size]); len(messages) > 0 {
		descriptors, _ = syscall.ParseUnixRights(&messages[0])
	}
	files := make([]*os.File, len(descriptors))
	for i, fd := range descriptors {
		err = errors.Join(err, syscall.SetNonblock(fd, true))
		files[i] = os.NewFile(uintptr(fd), "pipe")
		err = errors.Join(err, files[i].SetDeadline(time.Time{})) // That fails for what cannot be waited on.
	}
	if len(files) != 2 {
		err = fmt.Errorf("%d descriptors have arrived in place of two; this process may have too many open files", len(files))
	}
	if err != nil {
		closeAll(files...)
		return nil, nil, err
	}
	return files[0], files[1], nil
}

// writeAtOnce writes as much as the pipe takes without a wait.
func writeAtOnce(pipe syscall.RawConn, data []byte) (n int) {
	_ = pipe.Write(func(fd uintptr) bool { // The write that follows a short one meets any error again.
		n, _ = syscall.Write(int(fd), data)
		return true
	})
	return max(n, 0)
}

const canPassPipes = true
