package shim

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// askForNamespaces keeps the user's own ids, and gives the shim the rights that it needs to furnish the namespaces.
func askForNamespaces(attributes *syscall.SysProcAttr, o Orders) {
	attributes.Cloneflags |= unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWIPC
	if o.OwnProcesses {
		attributes.Cloneflags |= unix.CLONE_NEWPID
	}
	if o.OwnNetwork {
		attributes.Cloneflags |= unix.CLONE_NEWNET
	}
	attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE}
	attributes.UidMappings = sameIDs(os.Geteuid(), "/proc/self/uid_map")
	attributes.GidMappings = sameIDs(os.Getegid(), "/proc/self/gid_map")
}

// sameIDs maps an id to itself. Root keeps all the ids that it has, and so its rights over other users' files.
func sameIDs(own int, mapPath string) (ids []syscall.SysProcIDMap) {
	if os.Geteuid() != 0 {
		return []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
	}
	ranges, _ := os.ReadFile(mapPath)
	for line := range strings.Lines(string(ranges)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ids
}

// refusesNamespaces is true of the errors with which a system refuses one.
func refusesNamespaces(errno syscall.Errno) bool {
	return slices.Contains([]syscall.Errno{unix.EPERM, unix.EACCES, unix.ENOSPC, unix.EINVAL, unix.ENOSYS}, errno)
}

// enterNamespaces makes the first mounts, which fail where a namespace comes with no rights.
func enterNamespaces(o Orders) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("mount: %w", err)
	}
	if !o.OwnProcesses {
		return nil
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mounting /proc: %w", err)
	}
	return nil
}
