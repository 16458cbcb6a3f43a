package configfile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/state/layers"
)

const loopRemedy = "which would never end; give this entry another config, or disable it here"

// SelfStarts returns a problem for each entry that plainly runs mooring serve on cfg itself.
func SelfStarts(cfg *config.Config) (problems config.Problems) {
	for _, server := range cfg.Servers {
		if !server.Disabled && server.Err == nil && SameFile(configOfChild(cfg, server), cfg.Path) {
			message := fmt.Sprintf("server %q: it starts Mooring on this same config, %s", server.Name, loopRemedy)
			problems = append(problems, config.Problem{Pos: server.Pos, Server: server.Name, Message: message})
		}
	}
	return problems
}

// configOfChild returns the main layer that a server's command would serve, or "" if
// it is not mooring serve as far as its literal text shows.
func configOfChild(cfg *config.Config, server config.Server) string {
	literal := func(v config.Value) string {
		text, _ := v.Literal()
		return text
	}
	if strings.TrimSuffix(filepath.Base(literal(server.Command)), ".exe") != "mooring" {
		return ""
	}
	var args []string
	for _, arg := range server.Args {
		args = append(args, cmp.Or(literal(arg), "?"))
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.Usage = func() {}
	named, users := flags.StringP("config", "c", "", ""), flags.String("user-config", "", "")
	if flags.Parse(args) != nil || !slices.Contains(args, "serve") {
		return ""
	}
	child := config.Config{Dir: cfg.Abs(cmp.Or(literal(server.Cwd), "."))}
	if variable, ok := server.Env["MOORING_CONFIG"]; ok {
		*named = cmp.Or(*named, literal(variable), "?")
	}
	places, _ := layers.Find(layers.Choice{File: child.Abs(*named), UserFile: child.Abs(*users), NoProject: true})
	return places.Main
}

// RefuseLoop fails if a host on cfg would start Mooring on cfg again. Where there is a /proc, it also catches a loop
// through a script: each host keeps its config open until release, and no host starts below a Mooring that has the
// same config open.
func RefuseLoop(cfg *config.Config) (release func(), _ error) {
	if problems := SelfStarts(cfg); problems != nil {
		return nil, problems
	}
	if isOpenInAncestor(markerOf(cfg)) {
		return nil, errors.New("a server of " + cfg.Path + " starts Mooring on that same config, " + loopRemedy)
	}
	return MarkInUse(cfg), nil
}

// MarkInUse keeps the config open until release, so that [RefuseLoop] fails in the processes below this one.
func MarkInUse(cfg *config.Config) (release func()) {
	path := markerOf(cfg)
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && parentOf("self") != "" {
		if marker, err := os.Open(path); err == nil {
			return func() { _ = marker.Close() }
		}
	}
	return func() {}
}

// markerOf returns the file of the config's lowest layer. A server may run Mooring in another project.
func markerOf(cfg *config.Config) string {
	if all := cfg.Layers(); len(all) > 0 {
		return all[len(all)-1].Path
	}
	return cfg.Path
}

// IsInUseAbove reports whether [RefuseLoop] could fail for the layers at some places, by a check that needs no config.
func IsInUseAbove(at layers.Places) bool { return isOpenInAncestor(cmp.Or(at.Project, at.Main)) }

// isOpenInAncestor reports whether a Mooring that this process descends from has a file open.
func isOpenInAncestor(path string) bool {
	for pid := strconv.Itoa(os.Getppid()); pid != "" && pid != "0"; pid = parentOf(pid) {
		if !SameFile("/proc/"+pid+"/exe", "/proc/self/exe") {
			continue
		}
		files, _ := filepath.Glob("/proc/" + pid + "/fd/*")
		if slices.ContainsFunc(files, func(file string) bool { return SameFile(file, path) }) {
			return true
		}
	}
	return false
}

func parentOf(pid string) string {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	_, rest, _ := strings.Cut(string(status), "\nPPid:\t")
	parent, _, _ := strings.Cut(rest, "\n")
	return parent
}
