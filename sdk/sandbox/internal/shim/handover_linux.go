package shim

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// A Handover is what the caller must serve while the command runs, and then close.
type Handover struct {
	// DNS and Listeners are in the command's own network. They have every address there.
	DNS       []*net.UDPConn
	Listeners []*net.TCPListener
	// Calls is seccomp's descriptor for the calls that are brokered.
	Calls *os.File
}

func filesIn(rights []byte) (files []*os.File) {
	messages, _ := unix.ParseSocketControlMessage(rights)
	for _, message := range messages {
		descriptors, _ := unix.ParseUnixRights(&message)
		for _, fd := range descriptors {
			_ = unix.SetNonblock(fd, true) // so that the runtime polls it
			files = append(files, os.NewFile(uintptr(fd), "sandbox"))
		}
	}
	return files
}

// handoverOf takes over files, which are in the shim's order: the listeners, the DNS sockets, and then the calls.
func handoverOf(files []*os.File, o Orders) (h Handover, err error) {
	if o.Brokered {
		if len(files) <= len(o.Ports) {
			closeAll(files)
			return h, errors.New("its sandbox cannot be served: too many files are open")
		}
		h.Calls, files = files[len(files)-1], files[:len(files)-1]
	}
	defer closeAll(files)
	for i, file := range files {
		if i < len(o.Ports) {
			err = addSocket(&h.Listeners, file, net.FileListener)
		} else {
			err = addSocket(&h.DNS, file, net.FilePacketConn)
		}
		if err != nil {
			closeAll(h.Listeners)
			closeAll(h.DNS)
			return Handover{}, errors.Join(err, h.Calls.Close())
		}
	}
	return h, nil
}

func addSocket[Want, Got io.Closer](all *[]Want, file *os.File, open func(*os.File) (Got, error)) error {
	got, err := open(file)
	if err != nil {
		return fmt.Errorf("its sandbox cannot be served: %w", err)
	}
	socket, _ := io.Closer(got).(Want)
	*all = append(*all, socket)
	return nil
}

func closeAll[T io.Closer](all []T) {
	for _, item := range all {
		_ = item.Close()
	}
}
