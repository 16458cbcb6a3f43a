package cli

import (
	"errors"
	"slices"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/exit"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/source"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/plugin/settings"
	"github.com/mooring/mooring/sdk"
)

// errorJSON is what --json prints for an error of Mooring's own.
type errorJSON struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

// kindOf names an error for a script. An error of no finer kind is named after its exit code.
func kindOf(err error, code exit.Code) string {
	for _, known := range []struct {
		kind string
		err  error
	}{
		// This kind comes first, since it means that a retry may repeat the call.
		{"outcome_unknown", host.ErrOutcomeUnknown},
		{"login_required", sdk.ErrLoginRequired},
		{"denied", host.ErrDenied},
		{"untrusted", command.ErrUntrusted},
		{"unknown_tool", host.ErrUnknownTool},
		{"unknown_tool", source.ErrNoOwner},
		{"not_found", host.ErrNotFound},
		{"invalid_arguments", host.ErrArguments},
		{"config", settings.ErrInvalid},
		{"config", configfile.ErrNone},
		{"refused", host.ErrRefused},
		{"limit", host.ErrLimit},
		{"collision", host.ErrCollision},
		{"no_worker", control.ErrAbsent},
	} {
		if errors.Is(err, known.err) {
			return known.kind
		}
	}
	if _, inConfig := errors.AsType[config.Problems](err); inConfig && code == exit.Usage {
		return "config"
	}
	return map[exit.Code]string{
		exit.Check: "check_failed", exit.Usage: "usage", exit.Server: "unavailable", exit.Denied: "denied",
		exit.Interrupted: "interrupted",
	}[code]
}

// asksForJSON is for a command line that was refused before its flags were all read.
func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}
