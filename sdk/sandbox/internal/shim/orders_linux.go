// Package shim is the calling program, run again in order to confine itself and then become a command.
// Until then it has none of the command's environment, where a setting such as LD_PRELOAD could act on it.
//
// The shim reads its orders from a socket. It answers with a report, and with the descriptors that the caller
// is to serve. Its end of the socket closes when the command runs, or brings a second report of why it does not.
package shim

import (
	"github.com/mooring/mooring/sdk/sandbox/internal/layout"
)

const (
	// name is the shim's first argument, and marker its whole environment.
	name   = "mooring-sandbox"
	marker = "MOORING_SANDBOX_SHIM"
	// channelFD is the shim's end of the socket.
	channelFD = 3
	// maxPorts keeps a handover within the descriptors that one message can carry.
	maxPorts = 240
)

// A report is one of these bytes. The text of an error follows all but the first.
const (
	confined byte = iota
	noNamespaces
	notConfined
	notStarted
)

// Orders tell the shim what to become.
type Orders struct {
	Path, Dir string
	Args, Env []string

	ABI    ABI
	Files  layout.Files
	TCP    []uint16
	AnyTCP bool
	// OwnMounts gives the command a user namespace too. The other two need it.
	OwnMounts, OwnProcesses, OwnNetwork bool
	// Ports are those that the caller serves in the command's own network.
	Ports []uint16
	// Brokered means that the caller carries out the command's calls of connect and listen.
	Brokered bool
}

// ABI is the version of the kernel's Landlock.
type ABI int

func (abi ABI) limitsTruncation() bool { return abi >= 3 }

// LimitsTCP is true from Linux 6.7.
func (abi ABI) LimitsTCP() bool { return abi >= 4 }

// ScopesSignals is true from Linux 6.12.
func (abi ABI) ScopesSignals() bool { return abi >= 6 }

// LimitsUnixSockets is about those that have a path.
func (abi ABI) LimitsUnixSockets() bool { return abi >= 9 }

// A NamespaceError means that the system gives this user no namespace, or no rights in one.
type NamespaceError struct{ cause string }

func (e *NamespaceError) Error() string { return e.cause }
