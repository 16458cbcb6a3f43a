package packages

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/fspath"
	"github.com/mooring/mooring/internal/secret/environ"
	"github.com/mooring/mooring/sdk"
)

// An Entry is a server's command, and whom it runs for.
type Entry struct {
	// Lock is the path of the lock of the layer that defines the entry.
	Lock, Name, Subject string
	// KeysOf is the subject of the person whose own keys are in the command, if there is one.
	KeysOf string
	// Command is as it would start without a lock, with its sandbox and any home of its own.
	Command *sdk.Command
	// OwnEnv is the command's environment before it was given a home of its own.
	OwnEnv []string
	// UserEnv is the whole environment of the user. The manager gets its registry settings alone.
	UserEnv []string
	// SettingsDir is the folder whose .npmrc counts besides the user's.
	SettingsDir string
	// Proxy is a sandbox's way to the registry, and SandboxCommand the command that gives that sandbox more hosts.
	Proxy          sdk.Proxy
	SandboxCommand string
}

func (e Entry) isConfined() bool { return e.Command.Sandbox != nil }

// userVariable returns a variable as the entry sets it, or else as the user does.
func (e Entry) userVariable(name string) string {
	return cmp.Or(getenv(e.OwnEnv, name), getenv(e.UserEnv, name))
}

func (e Entry) userHome() string { return homeIn(slices.Concat(e.UserEnv, e.OwnEnv)) }

// abs returns a path as the launcher would have read it.
func (e Entry) abs(path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		return filepath.Join(e.userHome(), rest)
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(e.Command.Dir, path)
}

// find returns the path of a program that lies beside the launcher, or else on the entry's PATH.
func (e Entry) find(program, launcher string) (string, error) {
	folders := e.searchPath()
	if filepath.Base(launcher) != launcher && !e.canWrite(filepath.Dir(launcher)) {
		folders = slices.Insert(folders, 0, filepath.Dir(launcher))
	}
	for _, folder := range folders {
		if path, err := exec.LookPath(filepath.Join(e.abs(folder), program)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s was not found in the server's PATH: install it, or give the command's full path", program)
}

// searchPath returns the entry's PATH without the folders that its sandbox can write. A program
// that the server had put there would run with a step's access, and so with the user's tokens.
func (e Entry) searchPath() []string {
	return slices.DeleteFunc(filepath.SplitList(getenv(e.Command.Env, "PATH")), func(folder string) bool {
		return folder == "" || e.canWrite(folder) // An empty one means the working folder, which nobody intends.
	})
}

func (e Entry) canWrite(folder string) bool {
	if !e.isConfined() {
		return false
	}
	holds := func(paths []string, place string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return fspath.Within(place, fspath.Target(path)) })
	}
	target, links := fspath.Follow(e.abs(folder))
	return slices.ContainsFunc(append(links, target), func(place string) bool {
		return holds(e.Command.Sandbox.Write, place) && !holds(e.Command.Sandbox.Guarded, place)
	})
}

func getenv(env []string, name string) string {
	value, _ := environ.LookupIn(env)(name)
	return value
}

func homeIn(env []string) string {
	if runtime.GOOS == "windows" {
		return getenv(env, "USERPROFILE")
	}
	return getenv(env, "HOME")
}

// withVariables returns a copy of env in which each NAME=value replaces any other of that name.
func withVariables(env []string, variables ...string) []string {
	env = slices.Clone(env)
	for _, variable := range variables {
		name, _, _ := strings.Cut(variable, "=")
		env = append(environ.Without(env, []string{name}), variable)
	}
	return env
}

// withFirstOnPath returns a copy of env whose PATH begins with a folder.
func withFirstOnPath(env []string, folder string) []string {
	if path := getenv(env, "PATH"); path != "" {
		folder += string(filepath.ListSeparator) + path
	}
	return withVariables(env, "PATH="+folder)
}

// variablesWhere returns those of env whose names are wanted.
func variablesWhere(env []string, wanted func(name string) bool) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !wanted(name)
	})
}
