package sandbox

import (
	"errors"
	"os"
	"strings"
)

var errNoLandlock = errors.New("its sandbox cannot be enforced, since this kernel offers no Landlock; " +
	"use Linux 5.15 or later with landlock in its lsm= list, or make its block sandbox { enabled = false }")

// namespaceRemedy says how to allow user namespaces on this machine.
func namespaceRemedy() string {
	is := func(setting, value string) bool {
		text, _ := os.ReadFile("/proc/sys/" + setting)
		return strings.TrimSpace(string(text)) == value
	}
	switch {
	case is("user/max_user_namespaces", "0"):
		return "as root, run: sysctl -w user.max_user_namespaces=15000"
	case is("kernel/unprivileged_userns_clone", "0"):
		return "as root, run: sysctl -w kernel.unprivileged_userns_clone=1"
	case is("kernel/apparmor_restrict_unprivileged_userns", "1"):
		return "AppArmor allows one only to a program with a profile: install Mooring's Debian package, " +
			"or add the profile in docs/control.md"
	}
	return "allow user namespaces and their mounts, in this container's security options " +
		"or with the sysctl user.max_user_namespaces"
}
