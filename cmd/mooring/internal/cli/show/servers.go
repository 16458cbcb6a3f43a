package show

import (
	"cmp"
	"fmt"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/terminal"
	"github.com/mooring/mooring/host"
)

// MaxInstances is how many instances of one server a person is shown.
const MaxInstances = 20

// Warnings says what is odd about a server.
func Warnings(out *terminal.Output, s host.ServerReport) {
	for _, warning := range s.Warnings {
		out.Warn("server %q: %s", s.Name, warning)
	}
}

// Troubles says which servers are down, and what is odd about each server.
func Troubles(out *terminal.Output, servers []host.ServerReport) {
	for _, s := range servers {
		Warnings(out, s)
		if s.Err != nil {
			out.Warn("server %q: %v", s.Name, s.Err)
		}
	}
}

// StateStyle returns the colour of a state.
func StateStyle(state host.State) terminal.Style {
	switch state {
	case host.StateReady:
		return terminal.Green
	case host.StateFailed:
		return terminal.Red
	case host.StateConnecting, host.StateLoginRequired:
		return terminal.Yellow
	}
	return terminal.Dim
}

// Instance says whose an instance is, and its error or how long it has been idle.
func Instance(in host.InstanceReport) string {
	text := cmp.Or(in.Project, in.Subject, "the operator")
	if in.Session != "" {
		text = in.Session + " in " + text
	}
	if in.Err != nil {
		return text + ": " + in.Err.Error()
	} else if in.Idle >= time.Second {
		return fmt.Sprintf("%s, idle for %v", text, in.Idle.Round(time.Second))
	}
	return text
}
