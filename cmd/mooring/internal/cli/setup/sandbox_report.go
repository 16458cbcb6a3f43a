package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/grants"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/fspath"
	"github.com/mooring/mooring/internal/hostrule"
	"github.com/mooring/mooring/internal/text/printable"
)

type sandboxJSON struct {
	editJSON
	Sandbox grantedJSON `json:"sandbox"`
}

type grantedJSON struct {
	PrivateHome bool     `json:"private_home"`
	Read        []string `json:"read"`
	Write       []string `json:"write"`
	// Hosts is null if the block does not limit them.
	Hosts []string `json:"hosts"`
}

func grantsJSON(s *config.Sandbox) grantedJSON {
	return grantedJSON{s.PrivateHome, show.OrEmpty(s.Read), show.OrEmpty(s.Write), s.Hosts}
}

// showSandbox prints what a server may reach, a line for each grant.
func showSandbox(env *command.Env, s *config.Sandbox) {
	section := func(title string, items ...string) {
		for _, item := range items {
			if item == hostrule.Public {
				item = "any public host, on the ports 443 and 80"
			}
			item = strings.Replace(item, grants.Project, "the project", 1)
			fmt.Fprintf(env.Stdout, "%-8s %s\n", title, printable.Line(item, 4096))
			title = ""
		}
	}
	section("Reads", append([]string{"the system's folders, and its own program"}, s.Read...)...)
	if s.PrivateHome {
		section("Writes", append([]string{"a home and a temporary folder of its own"}, s.Write...)...)
	} else {
		section("Writes", s.Write...)
	}
	switch {
	case len(s.Hosts) > 0:
		section("Reaches", s.Hosts...)
	case s.Hosts != nil:
		section("Reaches", "no host")
	case s.AnyTCP:
		section("Reaches", "any host")
	default:
		section("Reaches", fmt.Sprintf("any host, by UDP and on the TCP ports %v", s.TCP))
	}
}

func warnOfUnsaved(env *command.Env, files []string) {
	for _, file := range files {
		const message = "the server may be unable to save %s, since the folder around it is not granted; " +
			"move the file to a folder of its own, and grant that with --write"
		env.Stderr.Warn(message, printable.Line(file, 4096))
	}
}

// warnOfFixedFolder names each granted folder in which the server can make no file, with the reason.
func warnOfFixedFolder(env *command.Env, cfg *config.Config, s *config.Sandbox) {
	home, _ := os.UserHomeDir()
	paths := config.Resolver{Dir: cfg.Dir, Project: control.WorkingDir()}
	// Each has a name that the folder around it must keep from the server, whether or not the file exists.
	protected := []string{filepath.Join(home, ".ssh"), cfg.Path, cfg.Abs(cfg.VariablesFile)}
	for _, server := range cfg.Servers {
		protected = append(protected, paths.Abs(server.EnvFile))
	}
	for _, grant := range s.Write {
		folder := fspath.Target(paths.Abs(grant))
		isInIt := func(path string) bool { return path != "" && fspath.Within(fspath.Target(path), folder) }
		if i := slices.IndexFunc(protected, isInIt); i >= 0 {
			const message = "to protect %s, the server can make no file directly in %s, only in the folders below it"
			env.Stderr.Warn(message, printable.Line(protected[i], 4096), printable.Line(folder, 4096))
		}
	}
}
