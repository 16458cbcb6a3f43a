package shim

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Start runs a shim with the streams and attributes of template, and returns once the command has taken its place.
func Start(
	ctx context.Context, template *exec.Cmd, o Orders, start func(*exec.Cmd) error,
) (*exec.Cmd, Handover, error) {
	if len(o.Ports) > maxPorts {
		return nil, Handover{}, fmt.Errorf("its sandbox's hosts can have at most %d different ports", maxPorts)
	}
	ours, theirs, err := newChannel()
	if err != nil {
		return nil, Handover{}, err
	}
	defer ours.Close()
	attributes := *cmp.Or(template.SysProcAttr, new(syscall.SysProcAttr))
	if o.OwnMounts {
		askForNamespaces(&attributes, o)
	}
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{name}, Env: []string{marker + "=1"},
		Stdin: template.Stdin, Stdout: template.Stdout, Stderr: template.Stderr, WaitDelay: template.WaitDelay,
		ExtraFiles: []*os.File{theirs}, SysProcAttr: &attributes,
	}
	err = start(cmd)
	_ = theirs.Close()
	if errno, ok := errors.AsType[syscall.Errno](err); ok && o.OwnMounts && refusesNamespaces(errno) {
		return nil, Handover{}, &NamespaceError{errno.Error()}
	} else if err != nil {
		return nil, Handover{}, err
	}

	defer context.AfterFunc(ctx, func() { _ = ours.SetDeadline(time.Unix(1, 0)) })()
	_ = gob.NewEncoder(ours).Encode(o) // If this fails the shim is gone, which its report shows.
	handover, err := readReports(ours, o)
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, Handover{}, cmp.Or(context.Cause(ctx), err)
	}
	return cmd, handover, nil
}

func newChannel() (ours *net.UnixConn, theirs *os.File, _ error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	file, theirs := os.NewFile(uintptr(pair[0]), "shim"), os.NewFile(uintptr(pair[1]), "shim")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	ours, _ = conn.(*net.UnixConn)
	return ours, theirs, nil
}

func readReports(channel *net.UnixConn, o Orders) (Handover, error) {
	first, rights := make([]byte, 1), make([]byte, unix.CmsgSpace(4*(maxPorts+3)))
	n, rightsLength, _, _, _ := channel.ReadMsgUnix(first, rights)
	if n < 1 {
		return Handover{}, errors.New("its sandbox was not set up: the shim ended without a word")
	}
	files := filesIn(rights[:rightsLength])
	rest, err := io.ReadAll(channel)
	report := slices.Concat(first, rest)
	if report[0] == confined {
		report = rest
	}
	if len(report) > 0 {
		err = errorIn(report)
	}
	if err != nil {
		closeAll(files)
		return Handover{}, err
	}
	return handoverOf(files, o)
}

func errorIn(report []byte) error {
	switch text := string(report[1:]); report[0] {
	case noNamespaces:
		return &NamespaceError{text}
	case notStarted:
		return fmt.Errorf("inside its sandbox: %s", text)
	default:
		return fmt.Errorf("its sandbox cannot be enforced: %s", text)
	}
}
