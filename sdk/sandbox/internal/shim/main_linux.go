package shim

import (
	"encoding/gob"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// The shim takes over here and not in main, since a program that had forgotten the call would run itself again.
// The runtime keeps init on the main thread, which is the one that is signalled when the parent dies.
func init() {
	if len(os.Args) != 1 || os.Args[0] != name || os.Getenv(marker) == "" {
		return
	}
	syscall.CloseOnExec(channelFD)
	channel := os.NewFile(channelFD, "channel")
	stage, err := become(channel)
	_, _ = fmt.Fprint(channel, string([]byte{stage}), err)
	os.Exit(1)
}

// become returns only if it fails.
func become(channel *os.File) (stage byte, _ error) {
	var o Orders
	if err := gob.NewDecoder(channel).Decode(&o); err != nil {
		return notConfined, err
	}
	if o.OwnMounts {
		if err := enterNamespaces(o); err != nil {
			return noNamespaces, err
		}
	}
	sockets, err := furnish(o)
	if err != nil {
		return notConfined, err
	}
	if o.OwnProcesses {
		return beInit(channel, o, sockets)
	}
	if err := confineThread(o, sockets); err != nil {
		return notConfined, err
	}
	return notStarted, syscall.Exec(o.Path, o.Args, o.Env)
}

// furnish makes the mounts and the network, and returns the sockets that the caller is to serve.
func furnish(o Orders) (sockets []int, err error) {
	if err := mount(o.Files); err != nil {
		return nil, err
	}
	if o.OwnNetwork {
		if sockets, err = buildNetwork(o.Ports); err != nil {
			return nil, fmt.Errorf("its network: %w", err)
		}
	}
	// After the mounts, so that the folder is not the one that lies under them.
	return sockets, os.Chdir(o.Dir)
}

// confineThread binds the calling thread and all that it starts, and then reports that with the handover.
func confineThread(o Orders, handover []int) error {
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if err := enterLandlock(o); err != nil {
		return fmt.Errorf("landlock: %w", err)
	}
	if err := dropCapabilities(); err != nil {
		return err
	}
	calls, err := enterSeccomp(o)
	if err != nil {
		return err
	}
	if o.Brokered {
		handover = append(handover, calls)
	}
	var rights []byte
	if handover != nil {
		rights = unix.UnixRights(handover...)
	}
	err = unix.Sendmsg(channelFD, []byte{confined}, rights, nil, 0)
	for _, fd := range handover {
		_ = unix.Close(fd)
	}
	return err
}

// dropCapabilities leaves root only its rights over files, which Landlock bounds.
// With the others it could read the host's environment or open a raw socket.
func dropCapabilities() error {
	const kept = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return fmt.Errorf("reading capabilities: %w", err)
	}
	sets = [2]unix.CapUserData{{Effective: sets[0].Effective & kept, Permitted: sets[0].Permitted & kept}}
	if err := unix.Capset(&header, &sets[0]); err != nil {
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	return nil
}
