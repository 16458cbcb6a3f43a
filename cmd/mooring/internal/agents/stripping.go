package agents

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/environ"
	"github.com/mooring/mooring/internal/text/lazyregexp"
)

// This file says which variables an agent gives its servers unasked.

// passesBasics has the variables that every agent passes, however strict it is. It also serves for an agent of which
// nothing is known.
func passesBasics(variable string) bool {
	basics := "HOME PATH SHELL TERM USER LOGNAME"
	if runtime.GOOS == "windows" {
		basics = "PATH APPDATA LOCALAPPDATA SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE"
	}
	return slices.Contains(strings.Fields(basics), variable)
}

// claudeCodePasses is true of every variable, unless Claude Code has been told to withhold some.
func claudeCodePasses(file string) func(variable string) bool {
	source := merge.Source{Config: &config.Config{Path: file}, Agent: "claude-code"}
	passesAll := sync.OnceValue(source.GivesWholeEnvironment)
	return func(variable string) bool { return passesAll() || passesBasics(variable) }
}

func hermesPasses(variable string) bool {
	return variable != "LOGNAME" && passesBasics(variable) || strings.HasPrefix(variable, "XDG_")
}

var (
	geminiStripsName    = lazyregexp.New(`(?i)TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT`)
	addressWithPassword = lazyregexp.New(`://[^:\s]+:[^@\s]+@`)
)

// geminiPasses is true only of variables that cannot hold a credential. Gemini also strips by a list of names, by the
// user's own list, and by the look of a value, which may be another one tomorrow.
func geminiPasses(variable string) bool {
	isKnown := environ.IsMinimal(variable) || environ.IsLocation(variable) || slices.Contains(ownVariables, variable)
	looksSecret := geminiStripsName().MatchString(variable) || addressWithPassword().MatchString(os.Getenv(variable))
	return isKnown && !looksSecret
}
